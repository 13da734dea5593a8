import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as Option from "effect/Option"
import * as Redacted from "effect/Redacted"
import * as Schema from "effect/Schema"
import { expect, test } from "vitest"
import { Engine } from "../../../engine/index.ts"
import { Node } from "../../../plan/index.ts"
import { Action, Flow, Interpreter } from "../../index.ts"

class Customer extends Schema.Class<Customer>("Customer")({ name: Schema.String }) {}
const fields = {
  at: Schema.Date,
  cents: Schema.BigInt,
  customer: Customer,
  key: Schema.Redacted(Schema.String),
  coupon: Schema.Option(Schema.String),
  address: Schema.optional(Schema.Struct({ city: Schema.String }))
}
const order = {
  at: new Date(0),
  cents: 5n,
  customer: new Customer({ name: "Ada" }),
  key: Redacted.make("secret"),
  coupon: Option.some("spring")
}
const Find = Action.make("find", { payload: {}, success: Schema.Struct(fields) })
const Save = Action.make("save", { payload: { ...fields, city: Schema.optional(Schema.String) } })
const Inline = Flow.make("inline", { payload: fields, body: (given) => Save.call(compact(given)) })

const compact = (given): any => Object.fromEntries(Object.entries(given).filter(([, value]) => value !== undefined))
const copy = ((given) => Object.fromEntries(Object.keys(fields).map((key) => [key, given[key]]))).bind(null)

const run = async (builder) => {
  const saved: Array<unknown> = []
  const flow = Flow.make("order", {
    payload: {},
    success: Schema.Any,
    body: () => Node.bindPlanned(Find.call({}), builder)
  })
  const layers = Layer.mergeAll(
    Interpreter.layer(flow),
    Find.toLayer(() => Effect.succeed(order)),
    Save.toLayer((payload) => Effect.sync(() => void saved.push(payload)))
  )
  await Effect.runPromise(Effect.provide(flow.execute({}) as any, Layer.provideMerge(layers, Engine.layerMemory)))
  return saved
}

test.each([
  ["field by field", (r) => Save.call(compact(copy(r)))],
  ["through an inline flow", (r) => Inline.call(compact(copy(r)))],
  ["past a missing value", (r) => Save.call(compact({ ...copy(r), city: r.address.city }))],
  ["in new wrappers", (r) => Save.call(compact({ ...copy(r), coupon: Option.some(r.coupon.value) }))],
  ["by way of another builder", (r) => Node.bindPlanned(Node.succeed(r.at), () => Save.call(compact(copy(r))))]
])("a sound builder that is checked against the real result passes it on %s", async (_, builder) => {
  expect(await run(builder)).toEqual([order])
})

test("a parameter's default that would apply to the real result stops the run", async () => {
  const saveIn = (r, city = "Paris") => Save.call(compact({ ...copy(r), city }))
  const cityOf = (r) => Node.map(Node.succeed(r.address), (address: any) => address?.city)
  await expect(run((r) => Node.bindPlanned(cityOf(r), (city) => saveIn(r, city)))).rejects.toThrow(
    'Given the real result, the body would give "save" another input'
  )
})
