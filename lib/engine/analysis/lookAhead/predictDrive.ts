/** What a whole drive would come to after a change. It takes the stages of `lookAhead` until one stops the run. */
import * as Cause from "effect/Cause"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import { DeadlineExceeded } from "../../../flow/Flow/errors.ts"
import { type QuarantineDetail, waitReasons } from "../../../store/entries.ts"
import { liftedAlone } from "../../../store/quarantine/liftedAlone.ts"
import { heldSince } from "../../../store/queries/adoption.ts"
import type { StoredRound } from "../../../store/Reader.ts"
import type { WaitState } from "../../../store/write/changes.ts"
import { candidates } from "../../cluster/audience.ts"
import type { Environment } from "../../runtime/Environment.ts"
import { memoPerCode } from "../../runtime/questions/memo.ts"
import type { QuarantineReason } from "../../runtime/round/Round.ts"
import { refusalFor } from "../../values/refusals.ts"
import { type CodeOfRun, type OpenRun, openRun, type Run } from "../openRun.ts"
import { type Change, lookAhead } from "./lookAhead.ts"
import { type Consequences, nothingRuns } from "./model.ts"
import { type Prediction, predictions } from "./prediction.ts"
import { endingFromOutside } from "./predictRound.ts"
import type { ChildEndings, StepsAhead } from "./StepsAhead.ts"
import { goingOn, heldAhead, standingStill, type Verdict } from "./verdict.ts"
import { withUndos } from "./withUndos.ts"

export interface DrivePrediction {
  readonly consequences: Consequences
  /** How the run ends, for a parent that awaits it. */
  readonly ending: Prediction
  /** There are none if the run would not get as far as walking its plan, or would be held on the way. */
  readonly steps?: StepsAhead
}

const withoutSteps = (consequences: Consequences): DrivePrediction => {
  const { outcome } = consequences
  const ending = outcome === "fails" ? "failure" : outcome === "undecided" ? "unknown" : "wait"
  return { consequences, ending: predictions[ending] }
}

const quarantined = ({ cause, message }: QuarantineReason): Verdict => ({ outcome: "quarantined", cause, message })

/** Why a resume would not let the run go, if it would not. */
const stillHeld = async ({ reader, registry }: Environment, runNo: number): Promise<Verdict | undefined> => {
  const causes = await reader.quarantineCauses(runNo)
  if (causes.has("outcome_unknown")) {
    return { outcome: "refused", cause: "outcome_unknown", message: refusalFor("outcome_unknown").message }
  }
  const alone = liftedAlone(causes)
  if (alone) return quarantined({ cause: alone.remains, message: alone.message })
  // The call may be inside a step, where no preview sees it. The same code would come to it again.
  const { code, message } = JSON.parse(causes.get("may_repeat") ?? "{}") as Partial<QuarantineDetail>
  return code === registry.fingerprintOf() ? quarantined({ cause: "may_repeat", message: message! }) : undefined
}

/** Whether a workspace's snapshot has been restored is found out only when a step needs it. */
const withAcceptedDamage = ({ waits }: StoredRound, found: Consequences): Consequences => {
  const accepted = waits.filter(({ state, reason }) => state === "open" && reason === waitReasons.evidence)
  if (accepted.length === 0 || found.outcome === "quarantined") return found
  const isInWorkspace = accepted.some(({ name }) => name.startsWith("Consent/evidence/workspace/"))
  const message = "A resume accepts the damage: unless it has been restored, its step fails without running."
  return { ...found, message, outcome: isInWorkspace ? "undecided" : found.outcome }
}

/** If this worker's code does not fit a run, another worker's may. The preview then cannot say what will happen. */
const withOtherWorkers = async (env: Environment, { no, flow }: Run, found: Consequences): Promise<Consequences> => {
  if (found.cause !== "plan_changed") return found
  await env.cluster.refreshPeers()
  // Every worker that was up when the run was quarantined has tried it already, so only a newer one may fit.
  const triedAt = (await heldSince(env.reader.client, no, "plan_changed")) ?? -Infinity
  const others = candidates(env.cluster.peers(), { flow }).filter(({ id }) => id !== env.workerId)
  if (!others.some(({ startedAt }) => startedAt > triedAt)) return found
  const message =
    `This server's code does not fit the run: ${found.message} If another worker's does, the run goes on there, ` +
    "with steps that this server cannot foresee. Otherwise it is quarantined."
  return { ...nothingRuns, outcome: "undecided", cause: "plan_changed", message, unseenFlows: [flow] }
}

const knownMisfits = memoPerCode<string, Promise<QuarantineReason | undefined>>(1_000)

/** Any item may fail to fit new code, so the whole round is rehearsed. That is done once for all of its questions. */
const misfitOfWhole = (env: Environment, run: Run, { lastSeq }: StoredRound, code: CodeOfRun) => {
  const known = knownMisfits(env)
  const key = JSON.stringify([run.id, run.createdAt, run.round, lastSeq])
  const rehearsal = Effect.flatMap(openRun(env, run), ({ round }) => lookAhead(round, { kind: "wake" }).rehearse(code))
  const found = Effect.match(rehearsal, { onSuccess: ({ misfit }) => misfit, onFailure: (damage) => damage })
  // It outlives the request that began it, since others wait for it too. One that fails is made again.
  const search = known.get(key) ?? Effect.runPromiseWith(env.services)(found)
  known.set(key, search)
  search.catch(() => known.delete(key))
  return Effect.promise(() => search)
}

/** The checks come in the order of those in `advanceRound`. */
const followStages = Effect.fnUntraced(function* (
  run: Run,
  { round, flow, code }: OpenRun,
  change: Change,
  children: ChildEndings
): Effect.fn.Return<DrivePrediction> {
  const { env, history } = round
  const ahead = lookAhead(round, change, { isDriven: run.owner !== null })
  const stops = (verdict: Verdict) => withoutSteps(standingStill(round, verdict))
  const flaw = ahead.findFlaw()
  if (flaw) return stops(quarantined(flaw))

  if (!code && env.cluster.peers().some(({ flows }) => flows.has(flow) || flows.has(run.flow))) {
    const message = `Only other workers have the flow "${flow}", so this server cannot say what they would do.`
    return withoutSteps({ ...nothingRuns, outcome: "undecided", message, unseenFlows: [flow] })
  }
  if (!code) return stops({ outcome: "parks_again", message: `The flow "${flow}" is not loaded.` })
  const { registration } = code
  // A handler may do anything between its steps, so it is not run for a preview.
  if (!registration.build) {
    const message = "This flow is run by a handler of its own, so it has no plan to follow."
    return withoutSteps({ ...nothingRuns, outcome: "undecided", message })
  }
  const hasNewCode = run.code !== env.registry.code
  if (hasNewCode && history.plan) {
    const { stored } = round
    const misfit = stored.leftOut ? yield* misfitOfWhole(env, run, stored, code) : (yield* ahead.rehearse(code)).misfit
    if (misfit) return stops(quarantined(misfit))
  }

  const beyond = yield* ahead.goBeyond(code, { hasNewCode, startedAt: run.startedAt ?? env.now() }, children)
  const { dry } = beyond
  if (dry.round.quarantine) return stops(quarantined(dry.round.quarantine))
  const error = Exit.isFailure(dry.exit) ? Cause.squash(dry.exit.cause) : undefined
  if (error instanceof DeadlineExceeded) return stops({ outcome: "fails", message: `${error.message}.` })
  if (dry.broken) {
    const { message } = dry.broken
    return stops(
      hasNewCode || history.plan ? quarantined({ cause: "plan_changed", message }) : { outcome: "fails", message }
    )
  }

  const steps = yield* beyond.steps
  const consequences = goingOn(steps, registration)
  const held = yield* heldAhead(steps, consequences)
  if (held) return withoutSteps(held)
  return { consequences, steps, ending: endingFromOutside(registration.flow, steps.ahead.ending) }
})

/**
 * `children` say how those of the run's children would end that go on together with it. With `near`, most of the items
 * that wait for something else than that wait are not looked into.
 */
export const predictDrive = Effect.fnUntraced(
  function* (env: Environment, run: Run, change: Change, children: ChildEndings = new Map(), near?: WaitState) {
    const opened = yield* openRun(env, run, near)
    const isResume = change.kind === "resume"
    const held = isResume && (yield* Effect.promise(() => stillHeld(env, run.no)))
    const found = held
      ? withoutSteps(standingStill(opened.round, held))
      : yield* followStages(run, opened, change, children)
    const here = isResume && !held ? withAcceptedDamage(opened.round.stored, found.consequences) : found.consequences
    const { undoing } = opened.round.history.opening
    const consequences = yield* Effect.promise(async () =>
      withUndos(env.reader, run, undoing, await withOtherWorkers(env, run, here), found.steps)
    )
    // An undo that succeeds does not make its run succeed.
    return { ...found, consequences, ending: undoing ? predictions.wait : found.ending }
  },
  Effect.catch((damage) => Effect.succeed(withoutSteps({ ...nothingRuns, ...quarantined(damage) })))
)
