/** Holds a run before a step that may repeat an earlier one, and then does what a person has decided. */
import * as Effect from "effect/Effect"
import { type RepeatDecision, repeatWaitName } from "../../../store/commands/repeat.ts"
import { lastAttempt } from "../../../store/history.ts"
import { parseSuccess } from "../../../store/records.ts"
import { LimitExceeded } from "../../values/errors.ts"
import { recordEarlierResult } from "../step/attempt.ts"
import type { Dispatch } from "../step/identify.ts"
import { readHistory } from "./irreversibleCall.ts"
import { findRepeat, type Repeat } from "./repeatGuard.ts"

/** One hold names the steps that were about to begin together, up to this many. */
const mostListed = 100

const hold = ({ round, key, action, nodeId, inputDigest }: Dispatch, { message, earlier }: Repeat) => {
  const step = { key, action: action.name, node: nodeId, inputDigest, earlier }
  const { quarantine: reason } = round
  if (reason?.cause !== "may_repeat") {
    return round.halt({ cause: "may_repeat", message, steps: [step], code: round.fingerprint })
  }
  const others = reason.steps!.filter((other) => other.key !== key)
  if (others.length < mostListed) round.quarantine = { ...reason, steps: [...others, step] }
}

/** A decision holds for the input that the step had when the person saw it. */
const decisionOn = ({ round, key, inputDigest }: Dispatch) => {
  const exit = round.waits.get(repeatWaitName(key))?.exit
  const decided = exit ? parseSuccess<RepeatDecision>(exit) : undefined
  return decided?.inputDigest === inputDigest ? decided : undefined
}

const earlierOutcome = async ({ round }: Dispatch, { earlier }: RepeatDecision) => {
  const step = (await readHistory(round.env.reader, earlier))?.steps.get(earlier.key)
  const last = step && lastAttempt(step)
  return last?.state === "outcome" ? last : undefined
}

type Verdict = "begin" | "held" | "recorded"

const guard = Effect.fnUntraced(function* (dispatch: Dispatch, checksRaces: boolean): Effect.fn.Return<Verdict> {
  const decided = decisionOn(dispatch)
  if (decided?.decision === "run") return "begin"
  const outcome = decided && (yield* Effect.promise(() => earlierOutcome(dispatch, decided)))
  if (outcome) return (yield* recordEarlierResult(dispatch, outcome, decided.by)) ? "recorded" : "held"
  const repeat = yield* findRepeat(dispatch, checksRaces)
  if (repeat) hold(dispatch, repeat)
  return repeat ? "held" : "begin"
})

/** For an irreversible step that has not begun. If the store cannot be read, the run is let go and its next drive looks again. */
export const guardAgainstRepeat = (dispatch: Dispatch, checksRaces: boolean): Effect.Effect<Verdict> =>
  Effect.catchDefect(guard(dispatch, checksRaces), (defect) => {
    // The step's own input is at fault, and that fails it as it would fail any step.
    if (defect instanceof LimitExceeded) return Effect.die(defect)
    dispatch.round.halt()
    return Effect.as(Effect.logWarning("A run's earlier calls could not be read", defect), "held" as const)
  })
