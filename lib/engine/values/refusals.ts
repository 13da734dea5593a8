/** Why a command changed nothing, in words for the person who gave it. */
import * as Data from "effect/Data"
import * as Effect from "effect/Effect"
import { StoreUnavailable } from "../../store/write/Writer.ts"
import { LimitExceeded } from "./errors.ts"

/** A command that changed nothing. `message` is written for the person who gave it. */
export class Refusal extends Data.TaggedError("signalbox/Refusal")<{
  readonly kind: "malformed" | "not_found" | "conflict" | "too_large" | "invalid" | "unavailable"
  /** A stable snake_case name for the cause, such as `run_ended`. */
  readonly code: string
  readonly message: string
}> {}

export const noSuchFlow = (): Refusal =>
  new Refusal({ kind: "not_found", code: "flow_not_found", message: "There is no flow with this name." })

/** A request that is well formed, but cannot be carried out as it stands. */
export const invalid = (code: string, message: string): Refusal => new Refusal({ kind: "invalid", code, message })

const refusals = {
  run_not_found: ["not_found", "There is no run with this id."],
  run_ended: ["conflict", "The run has already ended."],
  run_not_pruned: ["conflict", "No pruned run has this id. It is free already, or its run is still there."],
  run_cancelling: ["conflict", "The run is being cancelled."],
  run_undoing: ["conflict", "The run is undoing its work, and ends when that is done. A cancel does not skip an undo."],
  undo_not_held: ["conflict", "The run is not held at this undo. Someone may have dealt with it already."],
  run_not_parked: ["conflict", "The run is under way, so there is nothing to resume."],
  run_quarantined: ["conflict", "The run is in quarantine."],
  run_moved: ["conflict", "The run or its code has changed since the preview. Look at the new preview first."],
  run_busy: ["conflict", "Steps of the run are still in flight. Try again when they have finished."],
  other_difference: ["conflict", "The run's plan differs in another way."],
  already_quarantined: ["conflict", "Someone has already put the run in quarantine."],
  held_by_ancestor: ["conflict", "The run is held by the quarantine of a run that led to it. Resume that run instead."],
  outcome_unknown: ["conflict", "A step's outcome is unknown. Decide what became of it, and the run will go on."],
  outcome_known: ["conflict", "The run has no step with this key whose outcome is unknown."],
  no_rollback_owed: ["conflict", "The run owes no rollback. If it did, someone has already dealt with that."],
  wait_not_found: ["not_found", "The run has no wait with this id."],
  wait_over: ["conflict", "The run no longer waits for this."],
  not_a_backoff: ["invalid", "This wait is not the backoff of a failed step."],
  not_a_timer: [
    "invalid",
    "This wait is not a timer. A question's timeout and a run's deadline cannot be brought forward."
  ],
  step_not_held: ["conflict", "The run is not held before this step. Someone may have decided it already."],
  no_earlier_result: [
    "conflict",
    "The earlier call has no result to give: it failed, has not finished, or has been deleted."
  ],
  already_signalled: ["conflict", "The run has already had this signal, and the first value stands."],
  signal_is_question: ["invalid", "A name that ends in # and a number is a question's. Answer it as a task."],
  task_not_found: ["not_found", "There is no task with this id."],
  task_closed: ["conflict", "The question is no longer open."],
  question_changed: [
    "conflict",
    "The question has changed, and this answer may be to its earlier wording. Open the task, read it, and answer again."
  ],
  task_overdue: ["conflict", "The question's deadline has passed."]
} as const satisfies Record<string, readonly [Refusal["kind"], string]>

export type RefusalCode = keyof typeof refusals

export const refusalFor = (code: RefusalCode): Refusal =>
  new Refusal({ kind: refusals[code][0], code, message: refusals[code][1] })

const refusalOf = (defect: unknown): Refusal | undefined => {
  if (defect instanceof LimitExceeded) {
    return new Refusal({
      kind: defect.code === "value_too_large" ? "too_large" : "invalid",
      code: defect.code,
      message: defect.message
    })
  }
  const message = "The database cannot be written just now, so this was not acknowledged. Try again."
  return defect instanceof StoreUnavailable
    ? new Refusal({ kind: "unavailable", code: "store_unavailable", message })
    : undefined
}

/** Turns an exceeded limit, or a store that cannot be written, from a defect into a refusal. */
export const refusing = <A>(effect: Effect.Effect<A, Refusal>): Effect.Effect<A, Refusal> =>
  Effect.catchDefect(effect, (defect) => refusalOf(defect) ?? Effect.die(defect))

/** As `refusing`, and also fails if the command gives a code. */
export const orRefuse = (command: Effect.Effect<RefusalCode | undefined, Refusal>): Effect.Effect<void, Refusal> =>
  Effect.flatMap(refusing(command), (code) => (code === undefined ? Effect.void : refusalFor(code)))

/** Names the actions of these steps for a message: each once, and five at most. */
export const listActions = (steps: ReadonlyArray<{ readonly action: string }>): string => {
  const names = [...new Set(steps.map(({ action }) => `"${action}"`))]
  return names.slice(0, 5).join(", ") + (names.length > 5 ? " and others" : "")
}
