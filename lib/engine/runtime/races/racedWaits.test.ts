import * as Deferred from "effect/Deferred"
import * as Effect from "effect/Effect"
import * as Fiber from "effect/Fiber"
import * as Layer from "effect/Layer"
import * as Schema from "effect/Schema"
import { describe, expect, it } from "vitest"
import { Action, DurableClock, DurableDeferred, DurableQueue, Interpreter, WaitFor } from "../../../flow/index.ts"
import { confirm, flowOf, id, launch } from "../../conformance/test-support/stage.ts"

const Outer = Action.make("outer", { payload: {}, success: Schema.Any, error: Schema.Any })
const Child = flowOf(confirm("ok"), "child")
const Queue = DurableQueue.make({ name: "items", payload: {}, idempotencyKey: () => "one" })
const go = DurableDeferred.await(WaitFor.deferred("go"))
const nap = (duration) => DurableClock.sleep({ name: "nap", duration })

const doing = (body, options = {}) =>
  launch(
    flowOf(Outer.call({}), "flow", options),
    {},
    Layer.merge(
      Outer.toLayer(() => body()),
      Interpreter.layer(Child)
    )
  )

const forked = (wait, use) => Effect.flatMap(Effect.forkChild(wait), use)
const inner = (execute) => Action.make({ name: "inner", success: Schema.Any, error: Schema.Any, execute })
const durableRace = (...effects) =>
  DurableDeferred.raceAll({ name: "r", success: Schema.Any, error: Schema.Any, effects })

const refused = { defect: { _tag: "signalbox/DurableWaitInRace", message: expect.stringContaining("raceAll") } }

describe("a durable wait under one of Effect's races fails its step at once", () => {
  it.each([
    ["race", Effect.race(go, nap("15 seconds"))],
    ["race, timer first", Effect.race(nap("15 seconds"), go)],
    ["raceFirst", Effect.raceFirst(go, Effect.sleep("15 seconds"))],
    ["raceAll", Effect.raceAll([go, Effect.never])],
    ["timeout", Effect.timeout(go, "15 seconds")],
    ["timeoutOption, ignored", Effect.ignoreCause(Effect.timeoutOption(go, "15 seconds"))],
    ["a long sleep", Effect.timeout(nap("1 hour"), "15 seconds")],
    ["a queue", Effect.timeout(DurableQueue.process(Queue, {}), "15 seconds")],
    ["a child that asks", Effect.timeout(Child.execute({}, { executionId: "child" }), "15 seconds")],
    ["an inner action", Effect.timeout(inner(go), "15 seconds")],
    ["a joined fork", forked(go, (fiber) => Effect.race(Fiber.join(fiber), nap("15 seconds")))],
    ["an awaited fork", forked(go, (fiber) => Effect.timeout(Fiber.await(fiber), "15 seconds"))],
    [
      "a fork that is joined later",
      forked(go, (fiber) => Effect.andThen(inner(Effect.succeed(1)), Effect.timeout(Fiber.joinAll([fiber]), 9)))
    ],
    ["a forked inner action", forked(inner(go), (fiber) => Effect.timeout(Fiber.join(fiber), "15 seconds"))],
    ["a forked all", forked(Effect.all([go, go], { concurrency: 2 }), (fiber) => Effect.timeout(Fiber.join(fiber), 9))],
    ["a fork that a durable race joins", forked(go, (fiber) => durableRace(Fiber.join(fiber), nap("1 hour")))],
    ["a concurrent all", Effect.timeout(Effect.all([go, Effect.void], { concurrency: 2 }), "15 seconds")]
  ])("%s", async (_, body) => {
    const run = await doing(() => body)
    expect(await run.result()).toMatchObject(refused)
    expect([await run.children(), await run.world.client.queueItem.count()]).toEqual([[], 0])
  })
})

it.each([
  ["beside another", Effect.all([go, go], { concurrency: "unbounded" })],
  ["after a timeout around something else", Effect.andThen(Effect.timeout(Effect.yieldNow, "1 second"), go)],
  [
    "beside a timeout around something else",
    Effect.all([Effect.timeout(Effect.yieldNow, 1_000), go], { concurrency: 2 })
  ],
  ["in a durable race", durableRace(go, nap("1 hour"))],
  ["in a fork that is joined", forked(go, (fiber) => Effect.andThen(inner(Effect.succeed(1)), Fiber.join(fiber)))],
  ["in a fork that is awaited", forked(go, Fiber.await)],
  ["in a fork inside a durable race", durableRace(Effect.as(forked(go, Fiber.await), 1), nap("1 hour"))],
  ["in an all whose cause is ignored", Effect.ignoreCause(Effect.all([go, go], { concurrency: 2 }))]
])("a wait %s parks and goes on, under a flow's deadline too", async (_, body) => {
  const run = await doing(() => Effect.as(body, "woken"), { deadline: "1 day" })
  expect(await run.rests()).toMatchObject({ status: "suspended" })
  await run.signal("go")
  expect(await run.result()).toEqual({ value: "woken" })
})

it("a durable race goes to a deferred that is completed during a short sleep", async () => {
  const run = await doing(() => durableRace(go, Effect.as(nap("15 seconds"), "timer")))
  await run.waitsWhen((waits) => waits.length === 1)
  await run.world.advance("2 seconds")
  await run.signal("go", "deferred")
  expect(await run.result()).toEqual({ value: "deferred" })
})

describe("a fork that hands its deferred on in memory, to a race with a short sleep", () => {
  const relayed = Effect.gen(function* () {
    const relay = yield* Deferred.make()
    yield* Effect.forkChild(Effect.flatMap(go, (value) => Deferred.succeed(relay, value)))
    return yield* Effect.race(Deferred.await(relay), Effect.as(nap("15 seconds"), "timer"))
  })

  it.each(["deferred", "timer"])("lets the %s win if it comes first", async (first) => {
    const run = await doing(() => relayed)
    await run.waitsWhen((waits) => waits.length === 1)
    await run.world.advance(first === "timer" ? "15 seconds" : "2 seconds")
    if (first === "deferred") await run.signal("go", "deferred")
    expect(await run.result()).toEqual({ value: first })
  })
})

it("a step that an earlier release parked under a timeout still finishes", async () => {
  let body = go
  const run = await doing(() => body)
  await run.rests()
  body = Effect.timeout(go, "1 day")
  await run.restart()
  await run.engine.run(run.flow.resume(id))
  expect(await run.rests()).toMatchObject({ status: "suspended" })
  await run.signal("go", "late")
  expect(await run.result()).toEqual({ value: "late" })
})
