/** Shapes that several routes share. */
import * as HttpApiSchema from "effect/http-api/HttpApiSchema"
import * as Schema from "effect/Schema"

/** Any JSON value. */
export type Json = Schema.Json

/** A moment, in milliseconds since the Unix epoch. */
export const Time = Schema.Finite.annotate({ description: "Milliseconds since the Unix epoch" })

/** Text that may be left out. */
export const OptionalText = Schema.optionalKey(Schema.String)

/** What undoing a step takes: nothing, a restore, or more than Signalbox can do. */
export const Tier = Schema.Literals(["sealed", "compensable", "irreversible"])
export type Tier = typeof Tier.Type

/** What a person or a token may do. */
export const Role = Schema.Literals(["viewer", "approver", "operator", "admin"])
export type Role = typeof Role.Type

/** Why something is done, for the audit log. */
export const RequiredReason = Schema.String.check(Schema.isMaxLength(2_000))

/** A reason that may be left out. */
export const Reason = Schema.optionalKey(RequiredReason)

/** The fields of a command that has a preview. */
export const tiedFields = {
  reason: Reason,
  state: OptionalText.annotateKey({ description: "From the preview. If that no longer holds, the reply is 409." })
}

/** The address of a download, for a link. */
export const downloadPath = (route: string, query: object): string => {
  const pairs = Object.entries(query).flatMap(([name, given]: [string, unknown]) =>
    [given].flat().flatMap((value) => (value === undefined ? [] : [[name, String(value as string)]]))
  )
  return `${route}?${new URLSearchParams(pairs).toString()}`
}

/** The body of every error reply. `code` is stable, and `message` is for people. */
export const Problem = Schema.Struct({ code: Schema.String, message: Schema.String }).annotate({
  identifier: "Problem"
})
export type Problem = typeof Problem.Type

/** The errors that any guarded route can give, and those of `statuses`. */
export const problems = (...statuses: ReadonlyArray<number>) =>
  [400, 401, 403, ...statuses].map((status) => Problem.pipe(HttpApiSchema.status(status)))

/** The errors of a route that takes a body and changes something. */
export const commandProblems = problems(404, 409, 413, 422, 503)

/** The query of a paged list. */
export const pageQuery = {
  limit: Schema.optionalKey(Schema.Int.check(Schema.isGreaterThanOrEqualTo(1))).annotateKey({
    description: "50 by default. A page never holds more than 1,000 items."
  }),
  cursor: OptionalText
}

/** The cursor of the page after this one, or null on the last. */
export const NextCursor = Schema.NullOr(Schema.String)

/** An error, or one of the errors behind it. */
export const ErrorCause = Schema.Struct({ name: OptionalText, code: OptionalText, message: OptionalText })
export type ErrorCause = typeof ErrorCause.Type

/** Whose problem a failure is. An error whose tag nobody registered is a `bug`. */
export const FaultClass = Schema.Literals(["user", "wait", "infra", "dependency", "bug", "factory", "policy"])
export type FaultClass = typeof FaultClass.Type

/** The query of a reply that can do without its large values. */
export const briefQuery = {
  brief: Schema.optionalKey(Schema.Boolean).annotateKey({ description: "Leaves out values of more than 64 KiB." })
}

/** How something ended. `errorKind` says whether `error` is a typed failure or a defect. */
export const outcomeFields = {
  result: Schema.optionalKey(Schema.Json),
  error: Schema.optionalKey(Schema.Json),
  errorKind: Schema.optionalKey(Schema.Literals(["failure", "defect", "interrupt"])),
  /** `error` and the errors behind it, outermost first. */
  errorChain: Schema.optionalKey(Schema.Array(ErrorCause)),
  faultClass: Schema.optionalKey(FaultClass),
  /** Why there is neither `result` nor `error`: the stored value is damaged or too large. */
  outcomeOmitted: OptionalText
}

/** What stands in the place of a secret. */
export const maskedValue = "<redacted>"
