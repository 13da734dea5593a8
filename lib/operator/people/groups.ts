/** The groups that tasks can be assigned to. */
import * as Effect from "effect/Effect"
import type { Principal } from "../../auth/Principal.ts"
import * as Groups from "../../store/access/groups.ts"
import { administer, listForAdmin, readName } from "./administer.ts"

const show = ({ id, name, people, tokens }: Groups.GroupRow) => ({
  id,
  name,
  members: people.map(({ email }) => email),
  tokens: tokens.map((token) => token.name)
})

export const listGroups = (principal: Principal) => listForAdmin(principal, Groups.findGroups, show)

export const createGroup = (
  principal: Principal,
  { name: typed, members = [], reason }: { name: string; members?: ReadonlyArray<string>; reason?: string }
) =>
  Effect.flatMap(readName(principal, typed), (name) =>
    administer(principal, reason, (tx, stamp) => Groups.createGroup(tx, name, members, stamp).then(show))
  )

export const changeMembers = (principal: Principal, id: string, change: Groups.MemberChange & { reason?: string }) =>
  administer(principal, change.reason, (tx, stamp) => Groups.changeMembers(tx, id, change, stamp).then(show))

export const removeGroup = (principal: Principal, id: string, reason?: string) =>
  administer(principal, reason, (tx, stamp) => Groups.removeGroup(tx, id, stamp))
