import * as Effect from "effect/Effect"
import * as Latch from "effect/Latch"
import * as Layer from "effect/Layer"
import * as PersistedQueue from "effect/persistence/PersistedQueue"
import * as Schema from "effect/Schema"
import { expect, it } from "vitest"
import { DurableQueue } from "../../flow/index.ts"
import { Node } from "../../plan/index.ts"
import { inOrder, signal } from "../analysis/adopt/test-support/park.ts"
import { boot, flowOf } from "../test-support/steps.ts"
import { makeWorld } from "../test-support/world.ts"

const Refunds = DurableQueue.make({ name: "refunds", payload: {}, idempotencyKey: () => "one", success: Schema.String })

const refunding = DurableQueue.process(Refunds, {})

const setUp = async (body, handler = Effect.succeed("refunded")) => {
  const world = await makeWorld()
  const handled = []
  const worker = DurableQueue.worker(Refunds, () => Effect.suspend(() => (handled.push("refund"), handler)))
  const code =
    (...layers) =>
    (step) => {
      const refund = step("refund", {}, refunding)
      const node = body(refund, step)
      return [flowOf(() => node), ...layers]
    }
  const withWorker = () => boot(world, code(worker))
  const isEmpty = async () => !(await world.client.queueItem.count({ where: { state: { not: "completed" } } }))
  return {
    handled,
    withWorker,
    emptied: () => expect.poll(isEmpty, { timeout: 30_000 }).toBe(true),
    /** The run offers its item and then gets the signal "late", all before there is a worker. */
    giveUpAlone: async () => {
      const engine = await boot(world, code())
      await engine.begin()
      await engine.rests("run")
      await engine.signal("late")
      await engine.rests("run")
      await engine.stop()
      expect(await isEmpty()).toBe(false)
    }
  }
}

const inTime = (refund) => Node.race({ refund: refund(), late: signal("late") })

it.each([
  ["lost a race in a run that goes on", (refund) => inOrder(inTime(refund), signal())],
  ["lost a race in a run that has ended", inTime],
  ["lost a race in an earlier round", (refund) => inOrder(inTime(refund), flowOf(signal, "next").to({}))],
  ["has a sibling that failed the run", (refund) => Node.all({ a: refund(), b: inOrder(signal("late"), Node.fail(1)) })]
])("no worker gets the item of a step that %s", async (_, body) => {
  const { handled, giveUpAlone, withWorker, emptied } = await setUp(body)
  await giveUpAlone()
  await withWorker()
  await emptied()
  expect(handled).toEqual([])
})

it("no worker gets the item of a step that lost a race before its offer was acknowledged", async () => {
  const offered = Latch.makeUnsafe()
  const unacknowledging = Layer.effect(
    PersistedQueue.PersistedQueueStore,
    Effect.map(PersistedQueue.PersistedQueueStore, (store) => ({
      ...store,
      offer: (item) => store.offer(item).pipe(Effect.andThen(offered.open), Effect.andThen(Effect.never))
    }))
  )
  const stuck = Effect.provide(refunding, Layer.provide(Layer.fresh(PersistedQueue.layer), unacknowledging))
  const { handled, giveUpAlone, withWorker, emptied } = await setUp((_, step) =>
    inOrder(Node.race({ refund: step("stuck", {}, stuck)(), other: step("other", {}, offered.await)() }), signal())
  )
  await giveUpAlone()
  await withWorker()
  await emptied()
  expect(handled).toEqual([])
})

const askingAgain = (refund) => inOrder(inTime(refund), signal(), refund())

it("a later step that asks for a dropped item has it handled, once", async () => {
  const { handled, giveUpAlone, withWorker, emptied } = await setUp(askingAgain)
  await giveUpAlone()
  const engine = await withWorker()
  await emptied()
  expect(handled).toEqual([])
  await engine.signal("go")
  expect([(await engine.result()).value, handled]).toEqual(["refunded", ["refund"]])
})

it("a later step takes over an item that still waits for a worker", async () => {
  const { handled, giveUpAlone, withWorker } = await setUp((refund) => inOrder(inTime(refund), refund()))
  await giveUpAlone()
  const engine = await withWorker()
  expect([(await engine.result()).value, handled]).toEqual(["refunded", ["refund"]])
})

it("an item that a worker has begun is finished, and a later step gets its result", async () => {
  const [entered, mayLeave] = [Latch.makeUnsafe(), Latch.makeUnsafe()]
  const slowly = Effect.as(Effect.andThen(entered.open, mayLeave.await), "refunded")
  const { handled, withWorker, emptied } = await setUp(askingAgain, slowly)
  const engine = await withWorker()
  await engine.begin()
  await engine.run(entered.await)
  await engine.signal("late")
  await engine.rests("run")
  mayLeave.openUnsafe()
  await emptied()
  await engine.signal("go")
  expect([(await engine.result()).value, handled]).toEqual(["refunded", ["refund"]])
})
