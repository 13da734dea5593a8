import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as Schema from "effect/Schema"
import { expect, test } from "vitest"
import { layerOverDatabase } from "../engine/layer.ts"
import { Lifecycle } from "../engine/runtime/Lifecycle.ts"
import { Flow, Interpreter } from "../flow/index.ts"
import { fixedFlows } from "../next/flows.ts"
import { Node } from "../plan/index.ts"
import { layerMemoryDatabase } from "../store/database/Database.ts"
import { createTestEngine } from "../testing/index.ts"
import type { FlowsSource } from "./flowsSource.ts"

const flow = (tag, body, payload = {}) => Flow.make(tag, { payload, success: Schema.Any, body })
const Sales = Flow.make("report", { payload: {}, success: Schema.Any, body: () => Node.succeed("sales") })
const Costs = Flow.make("report", { payload: {}, success: Schema.Any, body: () => Node.succeed("costs") })

/** The second report is two runs down, and only for some payloads. */
const flowsWith = (Second) => {
  const Close = flow("close", ({ isYearEnd }) => (isYearEnd ? Second.to({}) : Node.succeed(0)), {
    isYearEnd: Schema.Boolean
  })
  return Layer.merge(
    Interpreter.layer(flow("weekly", () => Sales.child({}))),
    Interpreter.layer(flow("monthly", () => Close.child({ isYearEnd: false })))
  )
}
const bothPlaces = new RegExp(
  `named "report".*test.ts:${Sales.declaredAt!.line},.*test.ts:${Costs.declaredAt!.line}\\.`
)

const onEngine = (work) =>
  Effect.runPromise(
    Effect.provide(Effect.scoped(work), Layer.provide(layerOverDatabase({ isHosted: true }), layerMemoryDatabase))
  )

const load = Effect.fnUntraced(function* (source: FlowsSource) {
  yield* Effect.asVoid((yield* source)(yield* Layer.makeMemoMap, yield* Effect.scope))
})

test.each([
  ["an app", (flows) => onEngine(load(fixedFlows(flows).source))],
  ["a reload", (flows) => onEngine(Lifecycle.use((lifecycle) => lifecycle.replaceFlows(flows)))],
  ["a test engine", async (flows) => (await createTestEngine(flows)).close()]
])("two children of one name refuse the start of %s, and one child of two parents does not", async (_, start) => {
  await expect(start(flowsWith(Costs))).rejects.toThrow(bothPlaces)
  await start(flowsWith(Sales))
})
