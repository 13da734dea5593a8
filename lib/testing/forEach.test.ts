import * as Schema from "effect/Schema"
import { expect, test } from "vitest"
import { Action, Flow, HumanTask, Interpreter, WaitFor } from "../flow/index.ts"
import { Node } from "../plan/index.ts"
import { createTestEngine } from "./index.ts"

const Review = Flow.make("review", {
  payload: {},
  success: Schema.Unknown,
  error: Schema.Unknown,
  body: () =>
    Node.forEach(["a", "b"], (name) =>
      Node.steps()
        .step("ok", () => HumanTask.action.call({ kind: "confirm", name: "Ship", prompt: Node.text`Ship ${name}?` }))
        .step("sent", () => WaitFor.action.call({ name }))
        .return(({ ok }) => ok)
    )
})

test("questions and signals inside a loop's items are found, each with its item", async () => {
  await using engine = await createTestEngine(Interpreter.layer(Review))
  const run = await engine.start(Review, {})
  expect(await run.questions()).toMatchObject([
    { item: 0, prompt: "Ship a?" },
    { item: 1, prompt: "Ship b?" }
  ])
  await run.answer(false, { item: 1 })
  await expect(run.answer(true, { item: 1 })).rejects.toThrow("no open question in item 1")
  await run.answer(true)
  expect(await run.waits()).toContainEqual({ reason: "event", name: "b", item: 1 })
  await run.signal("a")
  await run.signal("b")
  expect(await run.result()).toEqual([true, false])
})

test("what is undefined in a result does not fail a field that takes any JSON", async () => {
  const Report = Action.make("report", { payload: { all: Schema.Array(Schema.Unknown) }, success: Schema.Unknown })
  const nothing = () => Node.when(false, () => Node.succeed(1))
  const Batch = Flow.make("batch", {
    payload: {},
    body: () =>
      Node.steps()
        .step("plain", () => Node.forEach([1], nothing))
        .step("collected", () => Node.forEach([1], nothing, { onError: "collect" }))
        .step("context", ({ plain, collected }) => Report.call({ all: [plain, collected] }))
        .step("order", () => Node.compute(1, (id): { id: number; note?: string } => ({ id })))
        .return(({ context, order }) =>
          HumanTask.action.call({ kind: "confirm", name: "Go", prompt: "Go?", context: { context, note: order.note } })
        )
  })
  const actions = [Report.implement(async ({ all }) => all)]
  await using engine = await createTestEngine(Interpreter.layerAll({ flows: [Batch], actions }))
  const run = await engine.start(Batch, {})
  expect((await run.question()).context).toStrictEqual({ context: [[null], [{ ok: true }]] })
})

test("a question shows an item that has dates and classes, and its answer counts after a restart", async () => {
  class Invoice extends Schema.Class<Invoice>("Invoice")({ due: Schema.Date, cents: Schema.BigInt }) {}
  const List = Action.make("list", { payload: {}, success: Schema.Array(Invoice) })
  const Pay = Action.make("pay", { payload: { invoice: Invoice }, success: Schema.BigInt, tier: "irreversible" })
  const Approve = Flow.make("approve", {
    payload: {},
    success: Schema.Array(Schema.UndefinedOr(Schema.BigInt)),
    body: () =>
      Node.forEach(List.call({}), (invoice) =>
        Node.when(HumanTask.action.call({ kind: "confirm", name: "Pay", prompt: "Pay?", context: invoice }), () =>
          Pay.call({ invoice })
        )
      )
  })
  const list = List.implement(async () => [new Invoice({ due: new Date(0), cents: 5n })])
  const pay = Pay.implement(async ({ invoice }) => invoice.cents)
  await using engine = await createTestEngine(Interpreter.layerAll({ flows: [Approve], actions: [list, pay] }))
  const run = await engine.start(Approve, {})
  await engine.restart()
  expect((await run.question()).context).toEqual({ due: "1970-01-01T00:00:00.000Z", cents: "5" })
  await run.answer(true)
  expect(await run.result()).toEqual([5n])
})
