import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as Schema from "effect/Schema"
import { expect, test } from "vitest"
import { Action, Flow, Interpreter } from "../../../flow/index.ts"
import { flowOf } from "../../test-support/steps.ts"
import { makeBench } from "./test-support/bench.ts"

const Rate = Action.make("rate", { payload: {}, success: Schema.Int, idempotencyKey: "GBP" })
const Child = Flow.make("child", { payload: {}, success: Schema.Int, body: () => Rate.call({}) })
const Later = Flow.make("later", { payload: {}, success: Schema.Int, body: () => Child.to({}) })

test.each([
  ["rate", () => Rate.call({})],
  ["child", () => Child.child({})],
  ["later", () => Later.child({})]
])("a retry from %s runs it in spite of the cache, which then has the new result", async (chosen, body) => {
  let asked = 0
  const flow = flowOf(body)
  const layer = Layer.mergeAll(
    Rate.toLayer(() => Effect.sync(() => ++asked)),
    Interpreter.layer(Child),
    Interpreter.layer(Later)
  ).pipe(Layer.provideMerge(Action.layerCacheEnvironment({ layers: [], capabilities: {} })))
  const bench = await makeBench(() => [flow, layer])
  const resultOf = (executionId) => bench.engine().run(flow.execute({}, { executionId }))
  expect([await resultOf("run"), await resultOf("second")]).toEqual([1, 1])

  expect(await bench.retry(chosen)).toMatchObject({ status: "completed" })
  expect([asked, await resultOf("third")]).toEqual([2, 2])
})
