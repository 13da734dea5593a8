/** The previews of the commands that let a run go on. */
import * as Effect from "effect/Effect"
import { findHastenable, type Hastening } from "../../../store/commands/hasten.ts"
import { progressOf, stateToken } from "../../../store/commands/state.ts"
import { hasEnded, type QuarantineDetail, waitReasons } from "../../../store/entries.ts"
import { liftedAlone } from "../../../store/quarantine/liftedAlone.ts"
import type { StoredRound } from "../../../store/Reader.ts"
import type { Environment } from "../../runtime/Environment.ts"
import { refusalFor } from "../../values/refusals.ts"
import { predictions } from "../lookAhead/prediction.ts"
import { consequencesOf, type LookAhead, lookAhead, standingStill } from "./consequences.ts"
import { inFleet } from "./elsewhere.ts"
import type { Previewer } from "./family.ts"
import { readRecord } from "./fit.ts"
import { type CommandPreview, type Consequences, nothingRuns } from "./model.ts"
import { completing, isConsent } from "./suppose.ts"

/** The plan's source lines and the wording of a message differ between builds that would do the same. */
export const shownOf = ({ outcome, cause, nodes, calls, unseenFlows, withdraws }: Consequences) => [
  outcome,
  cause,
  nodes,
  calls,
  unseenFlows,
  withdraws
]

const findOpenRun = Effect.fnUntraced(function* ({ reader }: Environment, runId: string) {
  const run = yield* Effect.promise(() => reader.run({ id: runId }))
  if (run?.id !== runId) return yield* refusalFor("run_not_found")
  if (hasEnded(run.status)) return yield* refusalFor("run_ended")
  if (run.cancelRequestedAt !== null) return yield* refusalFor("run_cancelling")
  return { run, progress: yield* Effect.promise(() => progressOf(reader.client, run)) }
})

type Found = Effect.Success<ReturnType<typeof findOpenRun>>

const present = Effect.fnUntraced(function* ({ reader }: Environment, { run, progress }: Found, found: Consequences) {
  const opening = yield* Effect.promise(() => reader.opening(run.no, run.round).catch(() => run))
  const dependents = yield* Effect.promise(() => reader.dependents(run.no))
  const holdsStill = run.status === "suspended" || run.status === "quarantined"
  const preview: CommandPreview = {
    ...found,
    round: run.round,
    flow: opening.flow,
    hasDependents: dependents.length > 0
  }
  return holdsStill ? { ...preview, state: stateToken(progress, shownOf(found)) } : preview
})

const following = (env: Environment, { run }: Found, follow: (stored: StoredRound) => Effect.Effect<Consequences>) =>
  Effect.matchEffect(readRecord(env, env.reader, run), {
    onFailure: ({ cause, message }) =>
      Effect.succeed<Consequences>({ ...nothingRuns, outcome: "quarantined", cause, message }),
    onSuccess: (stored) => Effect.flatMap(follow(stored), (found) => inFleet(env, run, found))
  })

/** Whether a snapshot has been put back is found out only when a step needs it. */
const withDamage = ({ waits }: StoredRound, found: Consequences): Consequences => {
  const accepted = waits.filter(({ state, reason }) => state === "open" && reason === waitReasons.evidence)
  if (accepted.length === 0 || found.outcome === "quarantined") return found
  const isInWorkspace = accepted.some(({ name }) => name.startsWith("Consent/evidence/workspace/"))
  const message = "A resume accepts the damage: unless it has been restored, its step fails without running."
  return { ...found, message, outcome: isInWorkspace ? "undecided" : found.outcome }
}

export const previewResume = Effect.fnUntraced(function* (env: Environment, runId: string) {
  const { reader } = env
  const found = yield* findOpenRun(env, runId)
  const { run } = found
  if (run.status !== "suspended" && run.status !== "quarantined") return yield* refusalFor("run_not_parked")
  const causes = yield* Effect.promise(() => reader.quarantineCauses(run.no))

  const follow = (stored: StoredRound) => {
    if (causes.has("outcome_unknown")) {
      const { message } = refusalFor("outcome_unknown")
      return Effect.sync(() => standingStill(stored, { outcome: "refused", cause: "outcome_unknown", message }))
    }
    const alone = liftedAlone(causes)
    if (alone) {
      const { remains: cause, message } = alone
      return Effect.sync(() => standingStill(stored, { outcome: "quarantined", cause, message }))
    }
    // The call may be inside a step, where no preview sees it. The same code would come to it again.
    const { code, message } = JSON.parse(causes.get("may_repeat") ?? "{}") as Partial<QuarantineDetail>
    if (code === env.registry.fingerprintOf()) {
      return Effect.sync(() =>
        standingStill(stored, { outcome: "quarantined", cause: "may_repeat", message: message! })
      )
    }
    const resumed = consequencesOf(env, run, completing(stored, env.now(), isConsent))
    return Effect.map(resumed, (consequences) => withDamage(stored, consequences))
  }
  return yield* present(env, found, yield* following(env, found, follow))
})

export const previewerOf = (env: Environment): Previewer => ({
  reader: env.reader,
  resumed: (runId) => previewResume(env, runId),
  driven: (run, children, { isResumed = false } = {}) =>
    Effect.gen(function* () {
      const stored = yield* readRecord(env, env.reader, run)
      const found = yield* lookAhead(env, run, isResumed ? completing(stored, env.now(), isConsent) : stored, children)
      const consequences = isResumed ? withDamage(stored, found.consequences) : found.consequences
      return { ...found, consequences: yield* inFleet(env, run, consequences) }
    }).pipe(
      Effect.catch(({ cause, message }) =>
        Effect.succeed<LookAhead>({
          consequences: { ...nothingRuns, outcome: "quarantined", cause, message },
          ending: predictions.wait
        })
      )
    )
})

export const previewHastening = Effect.fnUntraced(function* (
  env: Environment,
  runId: string,
  waitId: number,
  command?: Hastening
) {
  const { reader } = env
  const found = yield* findOpenRun(env, runId)
  const { run } = found
  const wait = yield* Effect.promise(() => findHastenable(reader.client, run, waitId, command))
  if (typeof wait === "string") return yield* refusalFor(wait)
  const follow = (stored: StoredRound) =>
    consequencesOf(
      env,
      run,
      completing(stored, env.now(), ({ name }) => name === wait.name)
    )
  return yield* present(env, found, yield* following(env, found, follow))
})
