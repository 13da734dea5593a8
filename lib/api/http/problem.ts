/** Turns every way that a request can fail into `{code, message}`. */
import * as Cause from "effect/Cause"
import * as Data from "effect/Data"
import * as Effect from "effect/Effect"
import { HttpApiSchemaError } from "effect/http-api/HttpApiError"
import * as HttpServerError from "effect/http/HttpServerError"
import * as HttpServerResponse from "effect/http/HttpServerResponse"
import type { AuthRefusal } from "../../auth/AuthRefusal.ts"
import type { Refusal } from "../../engine/values/refusals.ts"
import type { Forbidden } from "../../operator/access/permissions.ts"
import { isOutage } from "../../store/database/postgres/errors.ts"

const statuses = {
  malformed: 400,
  unauthenticated: 401,
  forbidden: 403,
  not_found: 404,
  conflict: 409,
  too_large: 413,
  invalid: 422,
  throttled: 429,
  internal: 500,
  unavailable: 503
}

interface Fault {
  readonly kind: keyof typeof statuses
  readonly code: string
  readonly message: string
}

/** A request that is turned away before it reaches a route. */
export class Rejection extends Data.TaggedError("signalbox/Rejection")<Fault> {}

export const problem = ({ kind, code, message }: Fault): HttpServerResponse.HttpServerResponse =>
  HttpServerResponse.jsonUnsafe(
    { code, message },
    { status: statuses[kind], headers: kind === "unauthenticated" ? { "www-authenticate": "Bearer" } : {} }
  )

/** Answers a refusal of the layers below with its problem. */
export const orProblem = <A, R>(effect: Effect.Effect<A, Refusal | Forbidden | AuthRefusal, R>) =>
  Effect.catch(effect, (refusal) => Effect.succeed(problem(refusal)))

const faultOf = (error: unknown): Fault | undefined => {
  if (error instanceof Rejection) return error
  if (HttpServerError.isHttpServerError(error) && error.reason._tag === "RouteNotFound") {
    return { kind: "not_found", code: "route_not_found", message: "No route has this method and path." }
  }
  if (!HttpApiSchemaError.is(error) || error.kind === "Body" || error.kind === "ResponseHeaders") return undefined
  const detail = error.cause.message.slice(0, 1000).replaceAll(/\s*\n\s*/g, " ")
  return error.kind === "Payload"
    ? { kind: "invalid", code: "invalid_body", message: `The body does not fit this route: ${detail}` }
    : { kind: "malformed", code: "invalid_query", message: `The query does not fit this route: ${detail}` }
}

const internal = problem({
  kind: "internal",
  code: "internal_error",
  message: "The server failed to handle this request. Its log has the cause."
})

const outage = problem({
  kind: "unavailable",
  code: "store_unavailable",
  message: "The database cannot be reached. Try again shortly."
})

/** The reply to whatever no route dealt with. A defect goes to the log, and nothing of it to the caller. */
export const explain = (cause: Cause.Cause<unknown>): Effect.Effect<HttpServerResponse.HttpServerResponse> => {
  const fault = faultOf(Cause.squash(cause))
  if (fault !== undefined) return Effect.succeed(problem(fault))
  if (Cause.hasInterruptsOnly(cause)) return Effect.succeed(internal)
  if (isOutage(Cause.squash(cause))) return Effect.succeed(outage)
  return Effect.as(Effect.logError("A request failed", cause), internal)
}
