import * as Data from "effect/Data"

/** A sign-in, or a change to one, that was turned down. */
export class AuthRefusal extends Data.TaggedError("signalbox/AuthRefusal")<{
  readonly kind: "unauthenticated" | "conflict" | "invalid" | "throttled"
  readonly code: string
  readonly message: string
}> {}
