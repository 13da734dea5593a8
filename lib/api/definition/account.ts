/** Signing in and out, and who the caller is. */
import * as HttpApiEndpoint from "effect/http-api/HttpApiEndpoint"
import * as HttpApiGroup from "effect/http-api/HttpApiGroup"
import * as HttpApiSchema from "effect/http-api/HttpApiSchema"
import * as OpenApi from "effect/http-api/OpenApi"
import * as Schema from "effect/Schema"
import { OptionalText, problems, Role, Time } from "./common.ts"

/** The caller. */
export const Me = Schema.Struct({
  /** The name under which the caller's actions are recorded. */
  name: Schema.String,
  email: OptionalText,
  role: Role,
  groups: Schema.Array(Schema.String),
  via: Schema.Literals(["session", "token", "app"]),
  /** True for a person who came by the one-time link and has yet to set an email and password. */
  needsPassword: Schema.Boolean,
  /** False for a token, and for a person who signs in only through the identity provider. */
  hasPassword: Schema.Boolean
}).annotate({ identifier: "Me" })
export type Me = typeof Me.Type

/** What a person signs in with. */
export const Credentials = Schema.Struct({ email: Schema.String, password: Schema.String })
export type Credentials = typeof Credentials.Type

/** The bounds on a new password's length. */
export const passwordLength = { min: 10, max: 128 } as const

/** The ways to sign in besides a password. `oidc` is the name of the identity provider, if there is one. */
export const SignInOptions = Schema.Struct({ oidc: OptionalText })
export type SignInOptions = typeof SignInOptions.Type

/** Whom an invitation's link is for. */
export const Invitation = Schema.Struct({ email: Schema.String, role: Role, expiresAt: Time })
export type Invitation = typeof Invitation.Type

const oidcRoute = "/api/auth/oidc"

/** Where a link sends the browser to sign in through the identity provider, and then go on to the path `next`. */
export const oidcPath = (next = "/"): string => `${oidcRoute}?${new URLSearchParams({ next }).toString()}`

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
  HttpApiEndpoint.post("changePassword", "/api/auth/change-password", {
    payload: Schema.Struct({ current: Schema.String, password: Schema.String }),
    error: problems(409, 413, 422, 429)
  }),
  HttpApiEndpoint.get("options", "/api/auth/options", { success: SignInOptions }).annotateMerge(unguarded),
  HttpApiEndpoint.get("invitation", "/api/auth/invitation", {
    query: { token: Schema.String },
    success: Invitation,
    error: problems(404)
  }).annotateMerge(unguarded),
  HttpApiEndpoint.post("acceptInvitation", "/api/auth/invitation", {
    payload: Schema.Struct({ token: Schema.String, password: Schema.String }),
    error: problems(404, 413, 422)
  }).annotateMerge(unguarded),
  HttpApiEndpoint.get("oidc", oidcRoute, {
    query: { next: OptionalText },
    success: HttpApiSchema.Empty(303)
  }).annotateMerge(unguarded),
  HttpApiEndpoint.get("oidcCallback", "/api/auth/callback/oidc", {
    success: HttpApiSchema.Empty(303)
  }).annotateMerge(unguarded),
  HttpApiEndpoint.post("signOut", "/api/auth/sign-out", { error: problems() })
)
