import * as Cause from "effect/Cause"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Latch from "effect/Latch"
import * as Layer from "effect/Layer"
import * as PersistedQueue from "effect/persistence/PersistedQueue"
import * as Schedule from "effect/Schedule"
import * as Schema from "effect/Schema"
import { describe, expect, it, vi } from "vitest"
import { Action, DurableQueue, Flow, Interpreter, RetryPolicy, WaitFor } from "../../flow/index.ts"
import { Node } from "../../plan/index.ts"
import { Engine } from "../index.ts"
import { makeWorld, operator } from "../test-support/world.ts"

const Resize = DurableQueue.make({
  name: "resize",
  payload: { width: Schema.Number },
  idempotencyKey: ({ width }) => `${width}`,
  success: Schema.String,
  error: Schema.String
})

const asking = <R>(body: Effect.Effect<unknown, unknown, R>, retryPolicy?: RetryPolicy.RetryPolicy) => {
  const Ask = Action.make("ask", { payload: {}, success: Schema.Any, error: Schema.Any, retryPolicy })
  const flow = Flow.make("flow", { payload: {}, success: Schema.Any, error: Schema.Any, body: () => Ask.call({}) })
  const layer = Layer.merge(
    Ask.toLayer(() => body),
    Interpreter.layer(flow)
  )
  return {
    flow,
    layer,
    start: flow.execute({}, { executionId: "run", discard: true }),
    result: flow.execute({}, { executionId: "run" })
  }
}

const one = asking(DurableQueue.process(Resize, { width: 1 }))

const counting = () => {
  const seen: Array<number> = []
  const layer = DurableQueue.worker(Resize, ({ width }) => Effect.sync(() => (seen.push(width), `${width}px`)))
  return { seen, layer }
}

const stuck = () => {
  const begun = Latch.makeUnsafe(false)
  return { begun: begun.await, layer: DurableQueue.worker(Resize, () => Effect.andThen(begun.open, Effect.never)) }
}

const messageOf = (exit: Exit.Exit<unknown, unknown>) =>
  Exit.isFailure(exit) && Cause.hasDies(exit.cause) ? (Cause.squash(exit.cause) as Error).message : undefined

/** A world in which the run has offered its item, and no worker has come yet. */
const offered = async () => {
  const world = await makeWorld()
  const engine = await world.start(one.layer)
  await engine.run(one.start)
  expect(await engine.rests("run")).toMatchObject({ status: "suspended", waitReason: "queue" })
  await engine.crash()
  return world
}

describe("DurableQueue", () => {
  it("gives the worker's result to the caller on the memory engine", async () => {
    const layer = Layer.provideMerge(Layer.merge(one.layer, counting().layer), Engine.layerMemory)
    expect(await Effect.runPromise(Effect.provide(one.result, layer))).toBe("1px")
  })

  it("refuses a concurrency that is not a positive whole number", () => {
    for (const concurrency of [0, -1, 1.5, Infinity, NaN]) {
      expect(() => DurableQueue.makeWorker(Resize, () => Effect.never, { concurrency })).toThrow(RangeError)
    }
  })

  it("gives no worker the item of a run that has been cancelled, and goes on to the next", async () => {
    const world = await offered()
    const second = await world.start(one.layer)
    await second.run(second.control.cancel("run", operator))
    await second.reaches("run", "cancelled")
    await second.stop()
    const { seen, layer } = counting()
    const other = asking(DurableQueue.process(Resize, { width: 2 }))
    const third = await world.start(Layer.merge(other.layer, layer))
    expect(await third.run(other.flow.execute({}, { executionId: "other" }))).toBe("2px")
    expect(seen).toEqual([2])
  })

  it.each(["crash", "stop"] as const)("gives an item to the next worker after a %s", async (end) => {
    const world = await offered()
    const first = stuck()
    const second = await world.start(Layer.merge(one.layer, first.layer))
    await second.run(first.begun)
    await second[end]()
    const { seen, layer } = counting()
    const third = await world.start(Layer.merge(one.layer, layer))
    expect(await third.run(one.result)).toBe("1px")
    expect(seen).toEqual([1])
    expect(await world.client.queueItem.findMany()).toMatchObject([{ attempts: end === "crash" ? 2 : 1 }])
  })

  it("offers once, however often the step is entered before and after the item is handled", async () => {
    const world = await makeWorld()
    const later = Effect.tap(DurableQueue.process(Resize, { width: 1 }), () =>
      DurableQueue.process(Resize, { width: 2 })
    )
    const { layer, start, result } = asking(later)
    const first = await world.start(layer)
    await first.run(start)
    await first.rests("run")
    await first.run(first.control.resume("run", operator))
    await first.rests("run")
    await first.crash()
    const worker = counting()
    const second = await world.start(Layer.merge(layer, worker.layer))
    expect(await second.run(result)).toBe("1px")
    expect(worker.seen).toEqual([1, 2])
  })

  it("has both of two concurrent calls in one action handled side by side", async () => {
    const both = Latch.makeUnsafe(false)
    let begun = 0
    const handler = ({ width }: { width: number }) => Effect.as(++begun === 2 ? both.open : both.await, `${width}px`)
    const calls = [1, 2, 1].map((width) => DurableQueue.process(Resize, { width }))
    const { layer, result } = asking(Effect.all(calls, { concurrency: "unbounded" }))
    const engine = await (
      await makeWorld()
    ).start(Layer.merge(layer, DurableQueue.worker(Resize, handler, { concurrency: 2 })))
    expect(await engine.run(result)).toEqual(["1px", "2px", "1px"])
    expect(begun).toBe(2)
  })

  it("fails the caller with the handler's failure, and gives a retry a new item", async () => {
    const answers = [Effect.fail("busy"), Effect.fail("still busy")]
    const policy = RetryPolicy.make({ initialMs: 1, factor: 1, maxMs: 1, maxAttempts: 2 })
    const { layer, result } = asking(DurableQueue.process(Resize, { width: 1 }), policy)
    const worker = DurableQueue.worker(Resize, () => answers.shift()!)
    const all = Layer.provideMerge(Layer.merge(layer, worker), Engine.layerMemory)
    expect(await Effect.runPromise(Effect.provide(Effect.flip(result), all))).toBe("still busy")
  })

  it.each([
    ["throws", () => JSON.parse("{"), /JSON/],
    ["interrupts itself", () => Effect.interrupt, /interrupted by its handler/],
    ["gives too large a result", () => Effect.succeed("x".repeat(Engine.maxValueBytes)), /8 MiB/],
    ["gives a result outside its schema", () => Effect.succeed(1), /does not fit its schema/]
  ])("gives the caller a defect when the handler %s", async (_, handler, message) => {
    const engine = await (await makeWorld()).start(Layer.merge(one.layer, DurableQueue.worker(Resize, handler)))
    expect(messageOf(await engine.exit(one.result))).toMatch(message)
  })

  it.each([
    ["no longer decodes", { element: '{"payload":{"width":"wide"}}' }, /does not fit its schema/],
    ["is not JSON", { element: "{" }, /is damaged/],
    ["has been begun ten times", { attempts: 10 }, /begun 10 times/]
  ])("fails the caller of an item that %s", async (_, data, message) => {
    const world = await offered()
    await world.client.queueItem.updateMany({ data })
    const { seen, layer } = counting()
    const engine = await world.start(Layer.merge(one.layer, layer))
    expect(messageOf(await engine.exit(one.result))).toMatch(message)
    expect(seen).toEqual([])
  })

  it("dies on a payload that fails the schema, and once a given schedule is spent", async () => {
    const bad = asking(DurableQueue.process(Resize, { width: "wide" as never }))
    expect(messageOf(await (await (await makeWorld()).start(bad.layer)).exit(bad.result))).toMatch(/queue "resize"/)

    let offers = 0
    const down = Effect.suspend(() => new PersistedQueue.PersistedQueueError({ message: `down ${++offers}` }))
    const store = Layer.succeed(PersistedQueue.PersistedQueueStore, {
      offer: () => down,
      take: () => down,
      cleanup: () => down
    })
    const call = DurableQueue.process(Resize, { width: 1 }, { retrySchedule: Schedule.recurs(2) })
    const { layer, result } = asking(Effect.provide(call, Layer.provide(PersistedQueue.layer, store)))
    expect(messageOf(await (await (await makeWorld()).start(layer)).exit(result))).toBe("down 3")
  })

  it("does not touch the database while its workers are idle", async () => {
    const world = await makeWorld()
    let commits = 0
    const Wait = Flow.make("wait", {
      payload: {},
      success: Schema.Any,
      error: Schema.Any,
      body: () => Node.andThen(WaitFor.action.call({ name: "go" }), Node.succeed(1))
    })
    const workers = DurableQueue.worker(Resize, () => Effect.succeed(""), { concurrency: 8 })
    const engine = await world.start(Layer.merge(Interpreter.layer(Wait), workers), {
      intercept: (commit) => (batch) => (commits++, commit(batch))
    })
    await engine.rests(await engine.run(Wait.start({})))
    const before = commits
    await world.advance("1 day")
    await world.client.run.count()
    expect(commits).toBe(before)
  })
})

describe("the persisted queue store", () => {
  const open = PersistedQueue.make({ name: "mail", schema: Schema.String, maxAttempts: 2 })

  it("delivers in order, holds back a delayed item, and takes an id once", async () => {
    const world = await makeWorld()
    const engine = await world.start(Layer.empty)
    const queue = await engine.run(open)
    const take = () => engine.run(queue.take(Effect.succeed))
    await engine.run(queue.offer("late", { delay: "1 hour" }))
    await engine.run(queue.offer("first", { id: "a" }))
    await engine.run(queue.offer("second"))
    expect([await take(), await take()]).toEqual(["first", "second"])
    await engine.run(queue.offer("ignored", { id: "a" }))
    await engine.run(queue.offer("again", { id: "a", deduplicate: "untilExecuted" }))
    expect(await take()).toBe("again")
    await world.advance("1 hour")
    expect(await take()).toBe("late")
  })

  it("retries a failed item until its attempts are spent, and forgets it on a cleanup", async () => {
    const world = await makeWorld()
    const engine = await world.start(Layer.empty)
    const queue = await engine.run(open)
    const fail = () => engine.run(Effect.flip(queue.take((_, { attempts }) => Effect.fail(attempts))))
    await engine.run(queue.offer("bounces"))
    expect(await fail()).toBe(1)
    await world.advance("1 second")
    expect(await fail()).toBe(2)
    expect(await world.client.queueItem.findMany()).toMatchObject([{ state: "failed" }])
    await world.start(PersistedQueue.layerCleanup({ failedTimeToLive: 0 }))
    await vi.waitFor(async () => expect(await world.client.queueItem.count()).toBe(0), 30_000)
  })
})
