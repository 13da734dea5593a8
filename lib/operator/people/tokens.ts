/** The tokens with which programs use the API. */
import * as Effect from "effect/Effect"
import type { Principal, Role } from "../../auth/Principal.ts"
import { newSecret } from "../../auth/secrets.ts"
import type { TokenRow } from "../../store/access/holders.ts"
import * as Tokens from "../../store/access/tokens.ts"
import { present } from "../present.ts"
import { administer, listForAdmin, readName } from "./administer.ts"

const show = ({ id, name, role, groups, owner, createdAt, revokedAt }: TokenRow) =>
  present({ id, name, role: role as Role, groups: groups.map((group) => group.name), owner, createdAt, revokedAt })

export const listTokens = (principal: Principal) => listForAdmin(principal, Tokens.findTokens, show)

export const createToken = Effect.fnUntraced(function* (
  principal: Principal,
  { role, groups = [], ...request }: { name: string; role: Role; groups?: ReadonlyArray<string>; reason?: string }
) {
  const name = yield* readName(principal, request.name)
  const { secret, hash } = newSecret("sbx_")
  const token = { name, role, groups, hash, owner: principal.person }
  const row = yield* administer(principal, request.reason, (tx, stamp) => Tokens.createToken(tx, token, stamp))
  return { token: show(row), secret }
})

export const revokeToken = (principal: Principal, id: string, reason?: string) =>
  administer(principal, reason, (tx, stamp) => Tokens.revokeToken(tx, id, stamp).then(show))
