import * as Data from "effect/Data"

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
