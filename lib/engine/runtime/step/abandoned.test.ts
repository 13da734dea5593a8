import * as Effect from "effect/Effect"
import { describe, expect, it } from "vitest"
import { DurableClock, DurableDeferred, Flow, Interpreter, Sleep, WaitFor } from "../../../flow/index.ts"
import { Node } from "../../../plan/index.ts"
import { boot, flowOf } from "../../test-support/steps.ts"
import { makeWorld, operator } from "../../test-support/world.ts"

const go = DurableDeferred.await(WaitFor.deferred("go"))

describe("an irreversible step that is interrupted", () => {
  const timer = Sleep.action.call({ millis: 10_000 })
  const racing = (pay) => flowOf(() => Node.race({ pay: pay(), timer }))
  const plans = {
    "a failed sibling": (pay) => flowOf(() => Node.all({ pay: pay(), other: Node.andThen(timer, Node.fail("no")) })),
    "a deadline": (pay) => Flow.make("flow", { payload: {}, deadline: 10_000, body: () => pay() })
  }

  describe.each(Object.entries(plans))("by %s", (_, plan) => {
    it.each([
      ["is recorded if it finishes within its grace", 0],
      ["is shown as unknown past its grace", 1]
    ])("%s", async (__, unknownOutcomes) => {
      const world = await makeWorld()
      let gate
      const engine = await boot(
        world,
        (step, steps) => ((gate = steps.hold("pay")), [plan(step("pay", { tier: "irreversible" }))])
      )
      await engine.begin()
      await gate.entered
      await engine.until(() => world.client.wait.count({ where: { dueAt: { not: null } } }))
      await world.advance("10 seconds")
      await engine.until(
        async () => plan === plans["a deadline"] || [...(await world.history("run")).nodes.values()].includes("skipped")
      )
      if (unknownOutcomes === 0) gate.release()
      else await world.advance("30 seconds")
      expect(await engine.rests("run")).toMatchObject({ unknownOutcomes })
      const [{ state }] = (await world.history("run")).steps.get(engine.steps.keys[0]).attempts
      expect(state).toBe(unknownOutcomes ? "unknown" : "outcome")
    })
  })

  it("while it waits in mid-effect holds the race that it would lose", async () => {
    const world = await makeWorld()
    const engine = await boot(world, (step) => [racing(step("pay", { tier: "irreversible", idempotencyKey: "k" }, go))])
    await engine.begin()
    await engine.rests("run")
    await world.advance("10 seconds")
    expect(await engine.reaches("run", "quarantined")).toMatchObject({ unknownOutcomes: 1 })
  })
})

describe("a rollback", () => {
  const undoing = (undo) => Flow.withRollback(Effect.succeed(1), () => undo)
  const lost = async (world) => (await world.history("run")).lostCleanups.map(({ action }) => action)

  it.each([
    ["is shown as lost if the run is cancelled first", false, [], ["outer"]],
    ["is registered anew if the step is entered again", true, ["undone"], []]
  ])("of a step that was waiting when its process ended %s", async (_, isResumed, expected, shown) => {
    const world = await makeWorld()
    const undone = []
    const code = (step) => step("outer", {}, Effect.andThen(undoing(Effect.sync(() => undone.push("undone"))), go))
    const first = await boot(world, code)
    await first.begin()
    await first.rests("run")
    await first.stop()
    const second = await boot(world, code)
    if (isResumed) await second.resume()
    await second.rests("run")
    await second.run(second.control.cancel("run", operator))
    await second.reaches("run", "cancelled")
    expect([undone, await lost(world)]).toEqual([expected, shown])
  })

  it.each([
    ["dies", Effect.die("no")],
    ["tries to park", DurableClock.sleep({ name: "later", duration: "1 hour" })]
  ])("that %s is shown under its flow's name, and the others still run", async (_, undo) => {
    const world = await makeWorld()
    const undone = []
    const engine = await boot(world, (step) => {
      const [first, second] = [
        step("first", {}, undoing(Effect.sync(() => undone.push("first")))),
        step("second", {}, undoing(undo))
      ]
      return () => first().pipe(Node.andThen(second()), Node.andThen(Node.fail("no")))
    })
    await engine.begin()
    await engine.reaches("run", "failed")
    expect([undone, await lost(world)]).toEqual([["first"], ["flow"]])
  })

  it("can wait for a flow of its own when every place is taken", async () => {
    const world = await makeWorld()
    const undo = flowOf(() => Node.succeed(1), "undo")
    const code = (step) => {
      const first = step("first", {}, undoing(Effect.orDie(undo.execute({}))))
      return [flowOf(() => Node.andThen(first(), Node.fail("no"))), Interpreter.layer(undo)]
    }
    const engine = await boot(world, code, { maxActiveRuns: 1 })
    await engine.result()
    expect(await world.client.run.findMany({ orderBy: { no: "asc" } })).toMatchObject([
      { status: "failed" },
      { flow: "undo", status: "completed" }
    ])
  })
})
