import type * as Redacted from "effect/Redacted"
import * as Schema from "effect/Schema"
import { expectTypeOf, test } from "vitest"
import { Action, Flow } from "../../flow/index.ts"
import { makeClient } from "../client.ts"

class Declined extends Schema.TaggedError<Declined>()("Declined", { why: Schema.String }) {}

const payload = { cents: Schema.BigInt, card: Schema.Redacted(Schema.String) }
const success = Schema.Struct({ at: Schema.Date })
const Send = Action.make("Send", { payload, success, error: Declined })
const Refund = Flow.make("Refund", { payload, success, error: Declined, body: (given) => Send.call(given) })

declare const card: Redacted.Redacted
const refunds = makeClient().flow(Refund)

test("the declaration types the payload", () => {
  void refunds.start({ cents: 1n, card })
  // @ts-expect-error A number is not a bigint.
  void refunds.start({ cents: 1, card })
  // @ts-expect-error A field is missing.
  void refunds.start({ cents: 1n })
  // @ts-expect-error There is no key.
  void refunds.ensure({ cents: 1n, card }, {})
})

test("the declaration types the result and the failure", async () => {
  expectTypeOf(await refunds.run("id").result()).toEqualTypeOf<{ readonly at: Date }>()
  const outcome = await (await refunds.start({ cents: 1n, card })).outcome()
  if (outcome.status === "failed") expectTypeOf(outcome.error).toEqualTypeOf<Declined>()
  if (outcome.status === "completed") expectTypeOf(outcome.result.at).toEqualTypeOf<Date>()
})

test("a flow whose schema needs a service is refused", () => {
  const needy = {} as Flow.Flow<"Needy", typeof Refund.payloadSchema, Schema.Codec<string, string, "Keys", never>>
  // @ts-expect-error A promise cannot supply the service.
  makeClient().flow(needy)
})
