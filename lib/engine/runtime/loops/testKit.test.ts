import { setTimeout } from "node:timers/promises"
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
  const Work = Action.make("work", { payload: {} })
  const Kid = Flow.make("kid", { payload: {}, body: () => Work.call({}) })
  const Batch = Flow.make("batch", {
    payload: {},
    success: Schema.Json,
    body: () => {
      builds++
      return Node.all({
        kids: Node.forEach(upTo(8), () => Node.andThen(Kid.child({}), Node.succeed(null)), { concurrency: 1 }),
        waits: Node.forEach(upTo(10_000), () => WaitFor.action.call({ name: "go" }))
      })
    }
  })
  const engine = await open(
    Interpreter.layer(Batch),
    Work.implement(() => setTimeout(30))
  )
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
    { item: 1, error: { _tag: "Declined", reason: "limit" }, message: "Declined (reason: limit)" },
    { item: 2, error: { _tag: "signalbox/StepFailed", code: "threw" }, message: expect.stringContaining("ECONNRESET") }
  ])
})
