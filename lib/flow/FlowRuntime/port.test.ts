import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as ManagedRuntime from "effect/ManagedRuntime"
import * as Queue from "effect/Queue"
import * as Schema from "effect/Schema"
import * as TestClock from "effect/testing/TestClock"
import { describe, expect, it, onTestFinished } from "vitest"
import { Node } from "../../plan/index.ts"
import { Action, DurableClock, DurableDeferred, Flow, HumanTask, Interpreter, Poll, Sleep, WaitFor } from "../index.ts"
import { layerMemoryRuntime } from "../test-support/memoryRuntime.ts"
import { confirm, makeSteps, signalled, sleep, step } from "../test-support/steps.ts"

const hour = 3_600_000
const flowOf = (body, tag = "flow") =>
  Flow.make(tag, { payload: {}, success: Schema.Any, error: Schema.Unknown, body: () => body })

const launch = async (plan, extra = Layer.empty) => {
  const flow = flowOf(plan)
  const { layer, calls } = makeSteps()
  const parks = Effect.runSync(Queue.unbounded())
  const runtime = ManagedRuntime.make(
    Layer.mergeAll(layer, extra, Interpreter.layer(flow), Sleep.layer, WaitFor.layer, HumanTask.layer, Poll.layer).pipe(
      Layer.provideMerge(Action.layerImplementations),
      Layer.provideMerge(layerMemoryRuntime((waiting) => Queue.offerUnsafe(parks, waiting))),
      Layer.provideMerge(TestClock.layer())
    )
  )
  onTestFinished(() => runtime.dispose())
  const run = (effect) => runtime.runPromise(effect)
  const executionId = await run(flow.start({}))
  return {
    run,
    calls,
    parked: () => run(Queue.take(parks)),
    advance: (millis) => run(TestClock.adjust(millis)),
    result: () => run(flow.execute({}, { executionId })),
    signal: (name, value) => {
      const token = DurableDeferred.tokenFromExecutionId(WaitFor.deferred(name), { flow, executionId })
      return run(DurableDeferred.succeed(WaitFor.deferred(name), { token, value }))
    }
  }
}

describe("a runtime with only the required methods", () => {
  it("runs steps, catches their failures, and replays them after a wait", async () => {
    const recovered = Node.catch(step("fail"), { onFailure: (error) => step("recover", error) })
    const on = await launch(
      Node.all({ recovered, signal: Node.bindPlanned(signalled("go"), (go) => step("after", go)) })
    )
    expect(await on.parked()).toMatchObject({ reason: "event", token: expect.any(String) })
    await on.signal("go", 1)
    expect(await on.result()).toEqual({ recovered: "fail", signal: 1 })
    expect(on.calls).toEqual(["fail", "recover", "after"])
  })

  it("sleeps twice, each time until a fixed deadline", async () => {
    const on = await launch(Node.andThen(sleep(hour), Node.andThen(sleep(hour), step("awake"))))
    expect(await on.parked()).toEqual({ reason: "timer", wakeAt: hour })
    await on.advance(hour / 2)
    await on.signal("unrelated", null)
    expect(await on.parked()).toEqual({ reason: "timer", wakeAt: hour })
    await on.advance(hour / 2)
    expect(await on.parked()).toEqual({ reason: "timer", wakeAt: 2 * hour })
    await on.advance(hour)
    expect(await on.result()).toBe("awake")
  })

  it("keeps a join's verdict, and never starts its losers again", async () => {
    const race = Node.race({ slow: step("slow"), quick: step("quick") })
    const quorum = Node.quorum(2, { a: signalled("a"), b: signalled("b"), c: step("c") })
    const on = await launch(Node.all({ race, quorum, end: signalled("end") }))
    for (const name of ["b", "a", "end"]) {
      await on.parked()
      await on.signal(name, name)
    }
    expect(await on.result()).toEqual({ race: "quick", quorum: { b: "b", c: "c" }, end: "end" })
    expect(on.calls.toSorted()).toEqual(["c", "quick", "slow"])
  })

  it("asks again after an unfit answer, and shows a question before any other wait", async () => {
    const on = await launch(Node.race({ ok: confirm("ok"), timer: sleep(hour) }))
    const first = await on.parked()
    await on.run(HumanTask.answer({ token: first.token, value: "yes" }))
    const second = await on.parked()
    await expect(on.run(HumanTask.answer({ token: first.token, value: true }))).rejects.toMatchObject({
      code: "answer_not_open"
    })
    await on.run(HumanTask.answer({ token: second.token, value: true }))
    expect(await on.result()).toBe(true)
  })

  it("takes parallel questions one at a time", async () => {
    const on = await launch(Node.all({ a: confirm("a"), b: confirm("b") }))
    for (const value of [true, false]) await on.run(HumanTask.answer({ token: (await on.parked()).token, value }))
    expect(await on.result()).toEqual({ a: true, b: false })
  })

  it("asks two different questions of one name each for itself", async () => {
    const ask = (prompt) => HumanTask.action.call({ name: "q", kind: "confirm", prompt })
    const on = await launch(Node.all({ a: ask("A?"), b: ask("B?") }))
    for (const value of [true, false]) await on.run(HumanTask.answer({ token: (await on.parked()).token, value }))
    expect(await on.result()).toEqual({ a: true, b: false })
  })

  it("times a question out", async () => {
    const question = HumanTask.action.call({ name: "q", kind: "ask", prompt: "?", timeoutMs: hour })
    const on = await launch(question)
    await on.parked()
    await on.advance(hour)
    await expect(on.result()).rejects.toMatchObject({ code: "timeout" })
  })

  it("runs children and rounds that were only met in a plan", async () => {
    const poll = Poll.make("poll", {
      input: { since: Schema.Date },
      result: Schema.Number,
      check: ({ since, attempt }) => step("check", { satisfied: attempt === 3, output: since.getTime() + attempt }),
      intervalMs: 0,
      maxAttempts: 3
    })
    const on = await launch(
      Node.all({
        a: poll.child({ since: new Date(10) }),
        b: flowOf(flowOf(step("b"), "last").to({}), "first").child({})
      })
    )
    expect(await on.result()).toEqual({ a: 13, b: "b" })
  })

  it("runs a durable race and a durable clock inside an action", async () => {
    const Wait = Action.make("wait", { payload: {}, success: Schema.String })
    const effects = [
      Effect.as(DurableDeferred.await(WaitFor.deferred("go")), "signal"),
      Effect.as(DurableClock.sleep({ name: "limit", duration: hour }), "timer")
    ]
    const race = DurableDeferred.raceAll({ name: "r", success: Schema.String, error: Schema.Never, effects })
    const on = await launch(
      Wait.call({}),
      Wait.toLayer(() => race)
    )
    await on.parked()
    await on.advance(hour / 2)
    await on.signal("unrelated", null)
    await on.parked()
    await on.advance(hour / 2)
    expect(await on.result()).toBe("timer")
  })
})
