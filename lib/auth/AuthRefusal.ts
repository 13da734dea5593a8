import * as Data from "effect/Data"

/** A sign-in, or a change to one, that was turned down. */
export class AuthRefusal extends Data.TaggedError("signalbox/AuthRefusal")<{
  readonly kind: "unauthenticated" | "not_found" | "conflict" | "invalid" | "throttled"
  readonly code: string
  readonly message: string
}> {}

export const invalidEmail = (): AuthRefusal =>
  new AuthRefusal({
    kind: "invalid",
    code: "invalid_email",
    message: "Enter an email address such as name@example.com."
  })
