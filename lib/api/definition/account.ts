/** Signing in and out, and who the caller is. */
import * as HttpApiEndpoint from "effect/http-api/HttpApiEndpoint"
import * as HttpApiGroup from "effect/http-api/HttpApiGroup"
import * as HttpApiSchema from "effect/http-api/HttpApiSchema"
import * as OpenApi from "effect/http-api/OpenApi"
import * as Schema from "effect/Schema"
import { OptionalText, problems } from "./common.ts"

/** The caller. */
export const Me = Schema.Struct({
  /** The name under which the caller's actions are recorded. */
  name: Schema.String,
  email: OptionalText,
  role: Schema.Literals(["viewer", "approver", "operator", "admin"]),
  via: Schema.Literals(["session", "token"]),
  /** True for a person who came by the one-time link and has yet to set an email and password. */
  needsPassword: Schema.Boolean
}).annotate({ identifier: "Me" })
export type Me = typeof Me.Type

/** What a person signs in with. */
export const Credentials = Schema.Struct({ email: Schema.String, password: Schema.String })
export type Credentials = typeof Credentials.Type

/** The bounds on a new password's length. */
export const passwordLength = { min: 10, max: 128 } as const

/** Marks a route that needs no credentials. */
export const unguarded = OpenApi.annotations({ override: { "x-open": true } })

/** The routes about the caller. */
export const account = HttpApiGroup.make("account").add(
  HttpApiEndpoint.get("me", "/api/v1/me", { success: Me, error: problems() }),
  HttpApiEndpoint.get("openLink", "/api/auth/link", {
    query: { token: OptionalText },
    success: HttpApiSchema.Empty(303)
  }).annotateMerge(unguarded),
  HttpApiEndpoint.post("signIn", "/api/auth/sign-in", {
    payload: Credentials,
    error: problems(413, 422, 429)
  }).annotateMerge(unguarded),
  HttpApiEndpoint.post("setPassword", "/api/auth/set-password", {
    payload: Credentials,
    error: problems(409, 413, 422)
  }),
  HttpApiEndpoint.post("signOut", "/api/auth/sign-out", { error: problems() })
)
