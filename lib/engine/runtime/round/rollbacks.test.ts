import * as Effect from "effect/Effect"
import * as Latch from "effect/Latch"
import * as Schema from "effect/Schema"
import { describe, expect, it } from "vitest"
import { DurableDeferred, Flow, WaitFor } from "../../../flow/index.ts"
import { Node } from "../../../plan/index.ts"
import { boot, flowOf } from "../../test-support/steps.ts"
import { makeWorld, operator, type World } from "../../test-support/world.ts"

const wait = WaitFor.action.call({ name: "go" })
const day = 86_400_000
const undoneBy = (rollback: Effect.Effect<void, never, any> = Effect.void) =>
  Flow.withRollback(Effect.succeed("R-7"), () => rollback)

type Engine = Awaited<ReturnType<typeof boot>>
const cancel = (engine: Engine) => engine.run(engine.control.cancel("run", operator))

/** What the run owes once it has ended, as "action why". The count on its row must agree. */
const owed = async (world: World, engine: Engine, id = "run") => {
  const { no, owedRollbacks } = await engine.reaches(id, "completed", "failed", "cancelled")
  const { data } = await world.client.entry.findFirstOrThrow({ where: { runNo: no, kind: "end" } })
  const { missedRollbacks = [] } = JSON.parse(data)
  expect(owedRollbacks ?? 0).toBe(missedRollbacks.length)
  return missedRollbacks.map(({ action, why }) => `${action} ${why}`)
}

/** Parks a run, kills its engine, and starts another. */
const restarted = async (code: Parameters<typeof boot>[1]) => {
  const world = await makeWorld()
  const first = await boot(world, code)
  await first.begin()
  await first.until(async () => (await world.client.run.count({ where: { status: { not: "suspended" } } })) === 0)
  await first.crash()
  return { world, engine: await boot(world, code) }
}

describe("a rollback that was lost with its process", () => {
  const booking = (last: Effect.Effect<void, string>) => (step) => {
    const [book, connect] = [
      step("book", {}, undoneBy()),
      step(
        "connect",
        {},
        Flow.addFinalizer(() => Effect.void)
      )
    ]
    const after = step("after", {}, last)
    const body = () => book().pipe(Node.andThen(connect()), Node.andThen(wait), Node.andThen(after()))
    return [
      Flow.make("flow", { payload: {}, success: Schema.Any, error: Schema.Any, deadline: "1 hour", body })
    ] as const
  }

  it.each([
    ["is cancelled", (_: World, engine: Engine) => cancel(engine)],
    ["fails", (_: World, engine: Engine) => engine.signal("go")],
    ["passes its deadline", (world: World) => world.advance(day)]
  ])("is owed, unlike a finalizer, when the run %s", async (_, end) => {
    const { world, engine } = await restarted(booking(Effect.fail("no")))
    await end(world, engine)
    expect(await owed(world, engine)).toEqual(["book lost"])
  })

  it("is not owed by a run that completes", async () => {
    const { world, engine } = await restarted(booking(Effect.void))
    await engine.signal("go")
    expect(await owed(world, engine)).toEqual([])
  })

  it("is owed by a child that is cancelled through its parent", async () => {
    const { world, engine } = await restarted((step) => {
      const book = step("book", {}, undoneBy())
      const child = flowOf(() => Node.andThen(book(), wait), "child")
      return () => child.child({})
    })
    await cancel(engine)
    const { id } = await world.client.run.findFirstOrThrow({ where: { flow: "child" } })
    expect([await owed(world, engine), await owed(world, engine, id)]).toEqual([[], ["book lost"]])
  })

  it.each([
    ["is not owed once its step has registered it again", () => "R-7", []],
    ["is owed if its step, entered again, did something else", () => crypto.randomUUID(), ["book lost"]]
  ])("%s", async (_, book, expected) => {
    const booked = Flow.withRollback(Effect.sync(book), () => Effect.void)
    const body = Effect.andThen(booked, DurableDeferred.await(DurableDeferred.make("never")))
    const { world, engine } = await restarted((step) => step("book", {}, body))
    await engine.resume()
    await engine.rests("run")
    await cancel(engine)
    expect(await owed(world, engine)).toEqual(expected)
  })

  it("is supposed wherever the record does not tell it from a finalizer", async () => {
    const { world, engine } = await restarted(booking(Effect.void))
    for (const { runNo, round, seq, data } of await world.client.entry.findMany({ where: { kind: "cleanup" } })) {
      const older = JSON.stringify({ ...JSON.parse(data), rollback: undefined })
      await world.client.entry.updateMany({ where: { runNo, round, seq }, data: { data: older } })
    }
    await cancel(engine)
    expect(await owed(world, engine)).toEqual(["book lost", "connect lost"])
  })

  it("is supposed if the run is cancelled when its record cannot be read", async () => {
    const { world, engine } = await restarted(booking(Effect.void))
    await world.client.entry.updateMany({ where: { kind: "nodes" }, data: { data: "{" } })
    await cancel(engine)
    expect(await engine.reaches("run", "cancelled")).toMatchObject({ owedRollbacks: 1 })
    await engine.run(engine.control.resolveRollbacks("run", { ...operator, reason: "Rang the hotel" }))
    expect((await world.runRow("run")).owedRollbacks).toBeFalsy()
  })

  it("keeps its run from being pruned until a person has dealt with it", async () => {
    const { world, engine } = await restarted(booking(Effect.void))
    const left = async () => {
      await world.advance(2 * day)
      await engine.run(engine.control.pruneRuns(day, () => {}))
      return world.client.run.count()
    }
    await cancel(engine)
    await engine.reaches("run", "cancelled")
    expect(await left()).toBe(1)
    await engine.run(engine.control.resolveRollbacks("run", { ...operator, reason: "Rang the hotel" }))
    expect(await left()).toBe(0)
  })
})

describe("a rollback in memory", () => {
  const trip = (middle: Effect.Effect<void, never, any>) => (step) => {
    const [flight, hotel] = [step("flight", {}, undoneBy()), step("hotel", {}, undoneBy(middle))]
    const car = step("car", {}, undoneBy())
    return () => flight().pipe(Node.andThen(hotel()), Node.andThen(car()), Node.andThen(wait))
  }

  it.each([
    ["is not owed once it has run", Effect.void, []],
    ["is owed, alone, if it dies", Effect.die("down"), ["hotel failed"]],
    ["is owed, alone, if it tries to park", DurableDeferred.await(DurableDeferred.make("never")), ["hotel failed"]]
  ])("%s", async (_, rollback, expected) => {
    const world = await makeWorld()
    const engine = await boot(world, trip(rollback))
    await engine.begin()
    await engine.rests("run")
    await cancel(engine)
    expect(await owed(world, engine)).toEqual(expected)
  })

  it("is owed, with those behind it, if the process dies while it runs", async () => {
    const [world, begun] = [await makeWorld(), Latch.makeUnsafe()]
    const code = trip(Effect.andThen(begun.open, Effect.never))
    const first = await boot(world, code)
    await first.begin()
    await first.rests("run")
    await cancel(first)
    await Effect.runPromise(begun.await)
    await first.crash()
    expect(await owed(world, await boot(world, code))).toEqual(["flight lost", "hotel lost"])
  })
})
