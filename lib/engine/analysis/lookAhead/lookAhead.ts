/**
 * What would happen to a run after a change, with nothing dispatched or written. It supposes the change in a copy of
 * the record, makes the checks that a driver makes, lets the interpreter go as far as it can without a step of the
 * user's (`dryRun`), and walks ahead from there (`WalkAhead`).
 */
import * as Cause from "effect/Cause"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import { DeadlineExceeded } from "../../../flow/Flow/errors.ts"
import { type QuarantineDetail, waitReasons } from "../../../store/entries.ts"
import { liftedAlone } from "../../../store/quarantine/liftedAlone.ts"
import type { StoredRound } from "../../../store/Reader.ts"
import type { Environment } from "../../runtime/Environment.ts"
import type { QuarantineReason } from "../../runtime/round/Round.ts"
import { refusalFor } from "../../values/refusals.ts"
import { type findRun, type OpenRun, openRun } from "../openRun.ts"
import { dryRun } from "./dryRun.ts"
import { heldAhead } from "./heldAhead.ts"
import { type Consequences, nothingRuns } from "./model.ts"
import { withOtherWorkers } from "./otherWorkers.ts"
import { type Prediction, predictions } from "./prediction.ts"
import { endingFromOutside } from "./predictRound.ts"
import { type ChildEndings, StepsAhead } from "./StepsAhead.ts"
import { afterChange, type Change, clearUnfinished } from "./suppose.ts"
import { goingOn, standingStill, type Verdict } from "./verdict.ts"

export type Run = Effect.Success<ReturnType<typeof findRun>>

export interface LookAhead {
  readonly consequences: Consequences
  /** How the run ends, for a parent that awaits it. */
  readonly ending: Prediction
  /** There are none if the run would not get as far as walking its plan, or would be held on the way. */
  readonly steps?: StepsAhead
}

const withoutSteps = (consequences: Consequences): LookAhead => {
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

/** What a drive of the `supposed` record would do. The checks come in the order of those in `advanceRound`. */
const predictDrive = Effect.fnUntraced(function* (
  run: Run,
  { round, flow, code, flawIn }: OpenRun,
  supposed: StoredRound,
  children: ChildEndings
): Effect.fn.Return<LookAhead> {
  const { env, address, history } = round
  const { stored, unfinished } = run.owner === null ? { stored: supposed, unfinished: [] } : clearUnfinished(supposed)
  const stops = (verdict: Verdict) => withoutSteps(standingStill(round, verdict))
  const flaw = flawIn(stored)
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
  const misfit = hasNewCode && history.plan ? (yield* code.rehearse(stored)).misfit : undefined
  if (misfit) return stops(quarantined(misfit))

  const dry = yield* dryRun(env, address, stored, registration, { hasNewCode, startedAt: run.startedAt ?? env.now() })
  if (dry.round.quarantine) return stops(quarantined(dry.round.quarantine))
  const error = Exit.isFailure(dry.exit) ? Cause.squash(dry.exit.cause) : undefined
  if (error instanceof DeadlineExceeded) return stops({ outcome: "fails", message: `${error.message}.` })
  if (dry.broken) {
    const { message } = dry.broken
    return stops(
      hasNewCode || history.plan ? quarantined({ cause: "plan_changed", message }) : { outcome: "fails", message }
    )
  }

  const steps = yield* StepsAhead.of(dry, yield* code.graph, new Set(unfinished.map(({ nodeId }) => nodeId)), children)
  const consequences = goingOn(steps, registration)
  const held = yield* heldAhead(steps, consequences)
  if (held) return withoutSteps(held)
  return { consequences, steps, ending: endingFromOutside(registration.flow, steps.ahead.ending) }
})

/** `children` say how those of the run's children would end that go on together with it. */
export const lookAhead = Effect.fnUntraced(
  function* (env: Environment, run: Run, change: Change, children: ChildEndings = new Map()) {
    const opened = yield* openRun(env, run)
    const isResume = change.kind === "resume"
    const held = isResume && (yield* Effect.promise(() => stillHeld(env, run.no)))
    const found = held
      ? withoutSteps(standingStill(opened.round, held))
      : yield* predictDrive(run, opened, afterChange(opened.stored, change, env.now()), children)
    const here = isResume && !held ? withAcceptedDamage(opened.stored, found.consequences) : found.consequences
    return { ...found, consequences: yield* withOtherWorkers(env, run, here) } satisfies LookAhead
  },
  Effect.catch((damage) => Effect.succeed(withoutSteps({ ...nothingRuns, ...quarantined(damage) })))
)
