import * as Effect from "effect/Effect"
import { describe, expect, it } from "vitest"
import { HumanTask, WaitFor } from "../../../flow/index.ts"
import { Node } from "../../../plan/index.ts"
import { answer, signal } from "../../../store/commands/complete.ts"
import { News } from "../../../store/write/changes.ts"
import { flowOf, makeSteps } from "../../test-support/steps.ts"
import { makeWorld, operator } from "../../test-support/world.ts"

const wait = WaitFor.action.call({ name: "go" })
const begin = (engine, flow, executionId = "run") => engine.run(flow.execute({}, { executionId, discard: true }))

describe("a completion that comes after a run has checked its wait, but before its park is committed", () => {
  const exit = JSON.stringify({ _tag: "Success", value: "late" })
  const stamp = { at: 0 }

  it.each([
    ["signal", wait, (tx) => signal("run", "go", exit, stamp)(tx, new News())],
    [
      "answer",
      HumanTask.action.call({ name: "q", kind: "ask", prompt: "Well?" }),
      async (tx) => answer((await tx.wait.findFirst()).id, exit, stamp, () => true)(tx, new News())
    ]
  ])("wakes it with no resume, though its driver never hears of the %s", async (_, plan, complete) => {
    const world = await makeWorld()
    const flow = flowOf(() => plan)
    const intercept = (commit) => async (batch) => {
      const park = batch.find((change) => change._tag === "Release")
      if (!park) return commit(batch)
      await commit(batch.filter((change) => change !== park))
      expect(await world.client.$transaction(complete)).toBeUndefined()
      return commit([park])
    }
    const engine = await world.start(makeSteps().layer(flow), { intercept })
    expect(await engine.run(flow.execute({}, { executionId: "run" }))).toBe("late")
  })
})

describe("a signal that comes while the step before its wait still runs", () => {
  const early = async (build) => {
    const world = await makeWorld()
    const steps = makeSteps()
    const slow = steps.step("slow")
    const flow = flowOf(() => build(slow))
    const gate = steps.hold("slow")
    const engine = await world.start(steps.layer(flow))
    await begin(engine, flow)
    await gate.entered
    const send = (value) => engine.control.signal("run", "go", value, operator)
    await engine.run(send("first"))
    expect(await engine.run(Effect.flip(send("second")))).toMatchObject({ code: "already_signalled" })
    gate.release()
    return { world, engine, send, result: () => engine.run(flow.execute({}, { executionId: "run" })) }
  }

  it("is kept", async () => {
    expect(await (await early((slow) => Node.andThen(slow(), wait))).result()).toBe("first")
  })

  it("is kept for a later round, and read once", async () => {
    const third = flowOf(() => wait, "third")
    const second = flowOf(() => Node.andThen(wait, third.to({})), "second")
    const { engine, send, result } = await early((slow) => Node.andThen(slow(), second.to({})))
    expect(await engine.rests("run")).toMatchObject({ status: "suspended", round: 2 })
    await engine.run(send("another"))
    expect(await result()).toBe("another")
  })

  it("never answers a question, in advance or while it is open", async () => {
    const { engine } = await early((slow) =>
      Node.andThen(slow(), HumanTask.action.call({ name: "q", kind: "ask", prompt: "Well?" }))
    )
    await engine.rests("run")
    for (const name of ["q#1", "q#2"]) {
      expect(await engine.run(Effect.flip(engine.control.signal("run", name, "yes", operator)))).toMatchObject({
        code: "signal_is_question"
      })
    }
  })
})

describe("runs that are started while recovery takes up others", () => {
  it("each have one driver, and dispatch each step once", async () => {
    const world = await makeWorld()
    const steps = makeSteps()
    const step = steps.step("step", { tier: "irreversible" })
    const flow = flowOf(() => Node.andThen(step(1), step(2)))
    const ids = Array.from({ length: 40 }, (_, n) => `run-${n}`)
    const first = await world.start(steps.layer(flow))
    await first.run(first.control.drain(0))
    await Promise.all(ids.slice(0, 20).map((id) => begin(first, flow, id)))
    await first.crash()

    const second = await world.start(steps.layer(flow), { unhosted: true, maxActiveRuns: 8 })
    await Promise.all([...ids, ...ids].map((executionId) => second.run(flow.execute({}, { executionId }))))
    expect(steps.keys).toHaveLength(80)
    expect(new Set(steps.keys).size).toBe(80)
  })
})
