import * as Cause from "effect/Cause"
import * as Effect from "effect/Effect"
import * as Redacted from "effect/Redacted"
import * as Schema from "effect/Schema"
import { describe, expect, it } from "vitest"
import { DurableClock, DurableDeferred, FlowRuntime, HumanTask, Sleep, WaitFor } from "../../../flow/index.ts"
import { Node } from "../../../plan/index.ts"
import { boot, flowOf } from "../../test-support/steps.ts"
import { makeWorld, operator } from "../../test-support/world.ts"

const wait = (name) => WaitFor.action.call({ name })
const members = (count, make) => Object.fromEntries(Array.from({ length: count }, (_, n) => [`m${n}`, make(n)]))

describe("a deferred", () => {
  it("stays complete when a sibling opens it in the commit that completes it", async () => {
    const deferred = DurableDeferred.make("shared", { success: Schema.String })
    const engine = await boot(await makeWorld(), (step) => {
      const writes = step("writes", {}, DurableDeferred.into(Effect.succeed("value"), deferred))
      const reads = step(
        "reads",
        {},
        Effect.tap(DurableDeferred.await(deferred), DurableDeferred.await(WaitFor.deferred("go")))
      )
      return () => Node.all({ writes: writes(), reads: reads() })
    })
    await engine.begin()
    await engine.rests("run")
    await engine.signal("go")
    expect(await engine.result()).toMatchObject({ value: { reads: "value" } })
  })

  it("of a clock that one step arms wakes the next step", async () => {
    const world = await makeWorld()
    const clock = DurableClock.make({ name: "clock", duration: "5 minutes" })
    const arm = Effect.gen(function* () {
      const { flow, executionId } = yield* FlowRuntime.FlowInstance
      return yield* Effect.as((yield* FlowRuntime.FlowRuntime).scheduleClock(flow, { executionId, clock }), null)
    })
    const engine = await boot(world, (step) => {
      const [arms, waits] = [
        step("arms", {}, arm),
        step("waits", {}, Effect.as(DurableDeferred.await(clock.deferred), 1))
      ]
      return () => Node.andThen(arms(), waits())
    })
    await engine.begin()
    expect((await engine.rests("run")).waitReason).toBe("timer")
    await world.advance("5 minutes")
    expect(await engine.result()).toMatchObject({ value: 1 })
  })
})

describe("a signal in a race with a timer", () => {
  const next = flowOf(() => wait("paid"), "next")
  const reminding = async (member) => {
    const world = await makeWorld()
    const engine = await boot(world, (step) => {
      const slow = step("slow")
      return () =>
        Node.andThen(Node.race({ paid: member(slow), timer: Sleep.action.call({ millis: 60_000 }) }), next.to({}))
    })
    const gate = engine.steps.hold("slow")
    await engine.begin()
    await engine.rests("run")
    return { world, engine, gate }
  }

  it("goes on to the next round if it comes too late to win", async () => {
    const { world, engine } = await reminding(() => wait("paid"))
    await engine.run(engine.control.quarantine("run", { ...operator, reason: "Downtime" }))
    await world.advance("61 seconds")
    await engine.signal("paid", "late")
    await engine.resume()
    expect(await engine.result()).toMatchObject({ value: "late" })
  })

  it("does not once a step has begun on the strength of it", async () => {
    const { world, engine, gate } = await reminding((slow) => Node.andThen(wait("paid"), slow()))
    await engine.signal("paid", "used")
    await gate.entered
    await world.advance("61 seconds")
    expect(await engine.reaches("run", "suspended", "completed")).toMatchObject({ status: "suspended", round: 1 })
  })
})

describe("growth", () => {
  it("of the journal is even while parallel questions are answered one by one", async () => {
    const world = await makeWorld()
    const ask = (n) => HumanTask.action.call({ name: `q${n}`, kind: "confirm", prompt: "Well?" })
    const engine = await boot(world, () => () => Node.all(members(40, ask)))
    await engine.begin()
    await engine.rests("run")
    for (const { id } of await world.waits("run")) {
      await engine.run(engine.control.answer(id, true, operator))
      await engine.rests("run")
    }
    const entries = await world.client.entry.findMany()
    expect(entries.length).toBeLessThan(40 * 7)
    expect(entries.flatMap(({ kind, data }) => (kind === "nodes" ? JSON.parse(data) : [])).length).toBeLessThan(40 * 5)
  })

  it("of commits is flat in the number of parallel races", async () => {
    let commits = 0
    const race = () => Node.race({ a: Node.succeed(1), b: Node.succeed(2) })
    const engine = await boot(await makeWorld(), () => () => Node.all(members(300, race)), {
      intercept: (commit) => (batch) => (commits++, commit(batch))
    })
    expect((await engine.result())._tag).toBe("Success")
    expect(commits).toBeLessThan(30)
  })
})

describe("a secret that no schema declares", () => {
  it("fails its step, and is not stored as its placeholder", async () => {
    const engine = await boot(await makeWorld(), (step) =>
      step("leaks", {}, Effect.succeed({ token: Redacted.make("x") }))
    )
    expect(Cause.squash((await engine.result()).cause).message).toMatch(/"leaks" holds a Redacted/)
  })
})
