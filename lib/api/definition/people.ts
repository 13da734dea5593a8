/** People, groups and API tokens, which admins manage. */
import * as HttpApiEndpoint from "effect/http-api/HttpApiEndpoint"
import * as HttpApiGroup from "effect/http-api/HttpApiGroup"
import * as Schema from "effect/Schema"
import { commandProblems, OptionalText, problems, Reason, Role, Time } from "./common.ts"

const Names = Schema.Array(Schema.String).check(Schema.isMaxLength(1_000))

/** Someone who can sign in, or who is `invited` and has yet to. */
export const Person = Schema.Struct({
  id: Schema.String,
  email: Schema.String,
  role: Role,
  groups: Schema.Array(Schema.String),
  state: Schema.Literals(["invited", "active"]),
  createdAt: Time,
  /** When their unused link stops working, or stopped. */
  linkExpiresAt: Schema.optionalKey(Time)
}).annotate({ identifier: "Person" })
export type Person = typeof Person.Type

/** Whom to invite. `groups` are names. */
export const NewPerson = Schema.Struct({
  email: Schema.String,
  role: Role,
  groups: Schema.optionalKey(Names),
  reason: Reason
})
export type NewPerson = typeof NewPerson.Type

/** A link to pass on to the person. It is shown only here. */
export const InvitationLink = Schema.Struct({ person: Person, link: Schema.String, expiresAt: Time })
export type InvitationLink = typeof InvitationLink.Type

/** A name that tasks can be assigned to. `members` are email addresses, and `tokens` are names. */
export const Group = Schema.Struct({
  id: Schema.String,
  name: Schema.String,
  members: Schema.Array(Schema.String),
  tokens: Schema.Array(Schema.String)
}).annotate({ identifier: "Group" })
export type Group = typeof Group.Type

/** A program's credential, without its secret. */
export const ApiToken = Schema.Struct({
  id: Schema.String,
  name: Schema.String,
  role: Role,
  groups: Schema.Array(Schema.String),
  /** The person who made it, or who made the token that did. */
  owner: OptionalText,
  createdAt: Time,
  revokedAt: Schema.optionalKey(Time)
}).annotate({ identifier: "ApiToken" })
export type ApiToken = typeof ApiToken.Type

/** Asks for a token. It can answer the tasks of its `groups`. */
export const NewToken = Schema.Struct({
  name: Schema.String,
  role: Role,
  groups: Schema.optionalKey(Names),
  reason: Reason
})
export type NewToken = typeof NewToken.Type

const listOf = <Item extends Schema.Top>(item: Item) => ({
  success: Schema.Struct({ items: Schema.Array(item) }),
  error: problems()
})
const error = commandProblems
const one = { params: { id: Schema.String }, payload: Schema.Struct({ reason: Reason }), error }

/** The routes about who has access. */
export const people = HttpApiGroup.make("people").add(
  HttpApiEndpoint.get("list", "/api/v1/people", listOf(Person)),
  HttpApiEndpoint.post("invite", "/api/v1/people", { payload: NewPerson, success: InvitationLink, error }),
  HttpApiEndpoint.post("renewLink", "/api/v1/people/:id/link", { ...one, success: InvitationLink }),
  HttpApiEndpoint.post("setRole", "/api/v1/people/:id/role", {
    ...one,
    payload: Schema.Struct({ role: Role, reason: Reason }),
    success: Person
  }),
  HttpApiEndpoint.post("remove", "/api/v1/people/:id/remove", one),
  HttpApiEndpoint.get("groups", "/api/v1/groups", listOf(Group)),
  HttpApiEndpoint.post("createGroup", "/api/v1/groups", {
    payload: Schema.Struct({ name: Schema.String, members: Schema.optionalKey(Names), reason: Reason }),
    success: Group,
    error
  }),
  HttpApiEndpoint.post("changeMembers", "/api/v1/groups/:id/members", {
    ...one,
    payload: Schema.Struct({ add: Schema.optionalKey(Names), remove: Schema.optionalKey(Names), reason: Reason }),
    success: Group
  }),
  HttpApiEndpoint.post("removeGroup", "/api/v1/groups/:id/remove", one),
  HttpApiEndpoint.get("tokens", "/api/v1/tokens", listOf(ApiToken)),
  HttpApiEndpoint.post("createToken", "/api/v1/tokens", {
    payload: NewToken,
    success: Schema.Struct({ token: ApiToken, secret: Schema.String }),
    error
  }),
  HttpApiEndpoint.post("revokeToken", "/api/v1/tokens/:id/revoke", { ...one, success: ApiToken })
)
