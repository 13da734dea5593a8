/** What every change to who has access shares. */
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import { Auth } from "../../auth/Auth.ts"
import type { Principal } from "../../auth/Principal.ts"
import { Refusal } from "../../engine/values/refusals.ts"
import { Declined } from "../../store/access/Declined.ts"
import type { Stamp } from "../../store/commands/audit.ts"
import type { Transaction } from "../../store/database/Database.ts"
import { atOneMoment, inTurn } from "../../store/queries/query.ts"
import { authorise, Forbidden, reauthorise } from "../access/permissions.ts"
import { by } from "../commands/commands.ts"

const refusalOf = ({ code, subject }: Declined): Refusal => {
  const name = JSON.stringify(subject.slice(0, 254))
  const refusals = {
    person_not_found: ["not_found", "There is no person with this id."],
    group_not_found: ["not_found", "There is no group with this id."],
    token_not_found: ["not_found", "There is no token with this id."],
    unknown_person: ["invalid", `Nobody has the address ${name}. Invite them first.`],
    unknown_group: ["invalid", `There is no group named ${name}.`],
    email_taken: ["conflict", `Someone already has the address ${name}.`],
    name_taken: ["conflict", `The name ${name} has been used. Choose another.`],
    last_admin: ["conflict", "This is the last admin who can sign in. Make someone else an admin first."],
    no_address: ["conflict", "The first admin has yet to give an email address."]
  } as const
  return new Refusal({ kind: refusals[code][0], code, message: refusals[code][1] })
}

/** Makes an admin's change in one transaction and after any other, and then has every live stream look at its caller again. */
export const administer = Effect.fnUntraced(function* <A>(
  principal: Principal,
  reason: string | undefined,
  change: (tx: Transaction, stamp: Stamp) => Promise<A>
) {
  yield* authorise(principal, "manage access")
  const stamp = { ...by(principal, reason), at: yield* Clock.currentTimeMillis }
  const result = yield* inTurn("access", async (tx) => {
    const current = await reauthorise(tx, principal, "manage access")
    if (current instanceof Forbidden) throw current
    return change(tx, stamp)
  }).pipe(
    Effect.catchDefect((thrown): Effect.Effect<never, Refusal | Forbidden> => {
      if (thrown instanceof Declined) return Effect.fail(refusalOf(thrown))
      return thrown instanceof Forbidden ? Effect.fail(thrown) : Effect.die(thrown)
    })
  )
  yield* (yield* Auth).announce("people")
  return result
}, Effect.uninterruptible)

export const listForAdmin = <Row, Item>(
  principal: Principal,
  find: (tx: Transaction) => Promise<Array<Row>>,
  show: (row: Row) => Item
) =>
  Effect.andThen(
    authorise(principal, "manage access"),
    atOneMoment(async (tx) => ({ items: (await find(tx)).map(show) }))
  )

/** The name of a group or a token, without the space around it. With an @ it would read as a person's. */
export const readName = Effect.fnUntraced(function* (principal: Principal, typed: string) {
  yield* authorise(principal, "manage access")
  const name = typed.trim()
  if (/^[^@\p{Cc}\p{Cs}\p{Bidi_Control}]{1,100}$/u.test(name)) return name
  const message = "A name needs 1 to 100 characters, and can hold no @ and no control characters."
  return yield* new Refusal({ kind: "invalid", code: "invalid_name", message })
})
