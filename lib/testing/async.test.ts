import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { setTimeout } from "node:timers/promises"
import { expect, it } from "vitest"
import { Action, Flow, HumanTask, Interpreter } from "../flow/index.ts"
import { Node } from "../plan/index.ts"
import { open } from "./test-support/open.ts"

const never = () => new Promise(() => {})

const openWith = async (options, run) => {
  const Charge = Action.make("charge", { payload: {}, success: Schema.Int, ...options })
  const Pay = Flow.make("pay", { payload: {}, success: Schema.Int, body: () => Charge.call({}) })
  const engine = await open(Interpreter.layerAll({ flows: [Pay], actions: [Charge.implement(run)] }))
  return { engine, Charge, start: () => engine.start(Pay, {}) }
}

it("waits for a function that is at real work, though it has a timeout", async () => {
  const { start } = await openWith({ timeout: "30 seconds" }, (_, { signal }) => setTimeout(150, 1, { signal }))
  expect(await (await start()).status()).toBe("completed")
})

it("lets the test skip to the timeout of a function that hangs", async () => {
  const retryPolicy = { initialMs: 1000, factor: 1, maxMs: 1000, maxAttempts: 2 }
  const { engine, start } = await openWith({ timeout: "30 seconds", retryPolicy }, never)
  const run = await start()
  await engine.skip("60 seconds")
  expect(await run.status()).toBe("running")
  await engine.skip("1 second")
  expect(await run.error()).toMatchObject({ _tag: "signalbox/StepFailed", code: "timed_out" })
})

it("still gives the result of a function that was slow enough to be taken for hanging", async () => {
  let finish
  const finished = new Promise((resolve) => (finish = resolve))
  const { start } = await openWith({ timeout: "30 seconds" }, async () => {
    const busy = setInterval(() => {}, 1000)
    await finished.finally(() => clearInterval(busy))
    return setTimeout(100, 7)
  })
  const run = await start()
  finish()
  expect(await run.result()).toBe(7)
})

it("lets the test cancel a function that waits for its signal", async () => {
  let signal
  const { start } = await openWith({}, (_, step) => ((signal = step.signal), never()))
  await (await start()).cancel()
  expect(signal.aborted).toBe(true)
})

it("retries what the stand-in for a function throws, and gives it the step", async () => {
  const { engine, Charge, start } = await openWith({}, () => 0)
  engine.replace(Charge, async (_, { attempt }) => (attempt < 3 ? Promise.reject(new Error("reset")) : attempt))
  const run = await start()
  await engine.skip("15 seconds")
  expect(await run.result()).toBe(3)
  engine.replace(Charge, () => Effect.succeed(9))
  expect(await (await start()).result()).toBe(9)
})

it("gives the error of a question that its flow does not declare", async () => {
  const ask = HumanTask.action.call({ name: "Go", kind: "confirm", prompt: "Go?", timeoutMs: 1000 })
  const Ask = Flow.make("ask", { payload: {}, body: () => Node.andThen(ask, Node.succeed(undefined)) })
  const engine = await open(Interpreter.layer(Ask))
  const run = await engine.start(Ask, {})
  await engine.skip(1000)
  expect(await run.error()).toBeInstanceOf(HumanTask.HumanTaskFailed)
})
