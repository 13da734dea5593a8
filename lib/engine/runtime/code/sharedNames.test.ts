import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as Schema from "effect/Schema"
import { expect, test } from "vitest"
import { Action, Flow, Interpreter } from "../../../flow/index.ts"
import { Node } from "../../../plan/index.ts"
import { Engine } from "../../index.ts"

const anything = { payload: {}, success: Schema.Any, error: Schema.Any }
const Sales = Flow.make("report", { ...anything, body: () => Node.succeed("sales") })
const Costs = Flow.make("report", { ...anything, body: () => Node.succeed("costs") })
const reportOn = (region) => Flow.make("report", { ...anything, body: () => Node.succeed(region) })
const parent = (body) => Flow.make("parent", { ...anything, body })
const bothPlaces = (first, second) =>
  new RegExp(`named "\\w+".*sharedNames.test.ts:${first},.*sharedNames.test.ts:${second}\\.`)
const lineOf = ({ declaredAt }) => declaredAt.line

const run = (flow, ...layers) =>
  flow
    .execute({})
    .pipe(
      Effect.provide(Layer.provideMerge(Layer.mergeAll(Interpreter.layer(flow), ...layers), Engine.layerMemory)),
      Effect.runPromise
    )

test("two flows of one name refuse the start, and both places are named", async () => {
  await expect(run(Sales, Interpreter.layer(Costs))).rejects.toThrow(bothPlaces(lineOf(Sales), lineOf(Costs)))
  await expect(run(reportOn("eu"), Interpreter.layer(reportOn("us")))).rejects.toThrow("runs more than once")
})

test("one flow may be registered twice, and so may an annotated copy of it", async () => {
  const copy = Sales.annotateMerge(Context.empty())
  expect(await run(Sales, Interpreter.layer(Sales), Interpreter.layer(copy))).toBe("sales")
})

test("a child or a next round never runs another flow of its name", async () => {
  const both = parent(() => Node.all({ sales: Sales.child({}), costs: Costs.child({}) }))
  const places = bothPlaces(lineOf(Sales), lineOf(Costs))
  await expect(run(both)).rejects.toThrow(places)
  await expect(
    run(
      parent(() => Costs.to({})),
      Interpreter.layer(Sales)
    )
  ).rejects.toThrow(places)
  const regions = parent(() => Node.all({ eu: reportOn("eu").child({}), us: reportOn("us").child({}) }))
  await expect(run(regions)).rejects.toThrow("runs more than once")
})

test("a function may make the same child anew, and inline flows may share a name", async () => {
  const twice = parent(() => Node.all({ a: reportOn("eu").child({}), b: reportOn("eu").child({}) }))
  expect(await run(twice)).toEqual({ a: "eu", b: "eu" })
  expect(await run(parent(() => Node.all({ a: Sales.call({}), b: Costs.call({}) })))).toEqual({
    a: "sales",
    b: "costs"
  })
})

test("a call never runs the implementation of another action of its name", async () => {
  const SendMail = Action.make("send", { payload: {} })
  const SendMoney = Action.make("send", { payload: {}, tier: "irreversible" })
  const places = bothPlaces(lineOf(SendMail), lineOf(SendMoney))
  const [mails, paid] = [parent(() => SendMail.call({})), []]
  const pay = SendMoney.toLayer(() => Effect.sync(() => void paid.push(1)))
  await expect(run(mails, pay)).rejects.toThrow(places)
  await expect(
    run(
      mails,
      pay,
      SendMail.toLayer(() => Effect.void)
    )
  ).rejects.toThrow(places)
  expect(paid).toEqual([])
})
