import * as Layer from "effect/Layer"
import * as Schema from "effect/Schema"
import { expect, it, onTestFinished } from "vitest"
import { Action, Flow, Interpreter, WaitFor } from "../../../flow/index.ts"
import { Node } from "../../../plan/index.ts"
import { createTestEngine } from "../../../testing/index.ts"
import { upTo } from "./test-support/bootLoop.ts"

const open = async (...layers) => {
  const engine = await createTestEngine(Layer.mergeAll(Layer.empty, ...layers) as Layer.Layer<never>)
  onTestFinished(() => engine.close())
  return engine
}

it("a long list is not read again after each child, and its run still parks", async () => {
  let builds = 0
  const Kid = Flow.make("kid", { payload: {}, success: Schema.Int, body: () => Node.succeed(1) })
  const Batch = Flow.make("batch", {
    payload: {},
    success: Schema.Json,
    body: () => {
      builds++
      const hasKid = upTo(200).map((n) => n < 10)
      const item = (has) =>
        Node.andThen(
          Node.when(has, () => Kid.child({})),
          Node.succeed(null)
        )
      const go = WaitFor.action.call({ name: "go" })
      return Node.all({ quick: Node.forEach(hasKid, item, { concurrency: 1 }), slow: Node.forEach(upTo(50), () => go) })
    }
  })
  const engine = await open(Interpreter.layer(Batch))
  const before = builds
  const run = await engine.start(Batch, {})
  expect(await run.status()).toBe("suspended")
  expect(builds - before).toBeLessThan(5)
})

it("a collected error is data that a step of any schema takes", async () => {
  class Declined extends Schema.TaggedError<Declined>()("Declined", { reason: Schema.String }) {}
  const Pay = Action.make("pay", { payload: { n: Schema.Int }, error: Declined })
  const Report = Action.make("report", { payload: { failures: Schema.Json }, success: Schema.Json })
  const Batch = Flow.make("batch", {
    payload: {},
    success: Schema.Json,
    body: () =>
      Node.steps()
        .step("all", () => Node.forEach([1, 2], (n) => Pay.call({ n }), { onError: "collect" }))
        .return(({ all }) => Report.call({ failures: all as never }))
  })
  const engine = await open(
    Interpreter.layer(Batch),
    Report.implement(async ({ failures }) => failures),
    Pay.implement(async ({ n }) => {
      throw n === 1 ? new Declined({ reason: "limit" }) : new Error("ECONNRESET")
    })
  )
  const run = await engine.start(Batch, {})
  await engine.skip("1 day")
  expect(await run.result()).toMatchObject([
    { item: 1, error: { _tag: "Declined", reason: "limit" }, message: '{"_tag":"Declined","reason":"limit"}' },
    { item: 2, error: { _tag: "signalbox/StepFailed", code: "threw" }, message: expect.stringContaining("ECONNRESET") }
  ])
})
