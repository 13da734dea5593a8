import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as Schema from "effect/Schema"
import { expectTypeOf, test } from "vitest"
import { Action, Flow, Interpreter } from "../flow/index.ts"
import { createTestEngine, type TestEngine } from "./index.ts"

class Declined extends Schema.TaggedError<Declined>()("Declined", {}) {}
class Bank extends Context.Service<Bank, string>()("Bank") {}

const shape = { payload: { cents: Schema.Int }, success: Schema.Date, error: Declined }
const Charge = Action.make("charge", shape)
const Notify = Action.make("notify", { payload: {} })
const Pay = Flow.make("pay", { ...shape, body: (payload) => Charge.call(payload) })

declare const engine: TestEngine

test("a run is typed by its flow's declaration", async () => {
  const run = await engine.start(Pay, { cents: 1 })
  expectTypeOf(await run.result()).toEqualTypeOf<Date>()
  expectTypeOf(await run.error()).toEqualTypeOf<Declined>()
  expectTypeOf(await engine.runs(Pay)).toEqualTypeOf<Array<typeof run>>()
  // @ts-expect-error cents is a number
  await engine.start(Pay, { cents: "1" })
  // @ts-expect-error cents is required
  await engine.start(Pay, {})
})

test("a replacement is typed by its action's declaration", () => {
  engine.replace(Charge, ({ cents }) => new Date(cents))
  engine.replace(Charge, async ({ cents }) => new Date(cents))
  engine.replace(Charge, () => Effect.fail(new Declined()))
  engine.replace(Charge, () => Effect.never)
  engine.replace(Notify, () => {})
  // @ts-expect-error the result is a Date
  engine.replace(Charge, async () => "today")
  // @ts-expect-error it fails only with Declined
  engine.replace(Charge, () => Effect.fail("no"))
})

test("the flows may need only what the engine provides", async () => {
  const flows = Layer.merge(
    Charge.toLayer(() => Effect.as(Bank, new Date())),
    Interpreter.layer(Pay)
  )
  await createTestEngine(Layer.provide(flows, Layer.succeed(Bank, "test")))
  // @ts-expect-error nothing provides Bank
  await createTestEngine(flows)
})
