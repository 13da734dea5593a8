import { describe, expect, it } from "vitest"
import { Node } from "../../plan/index.ts"
import { flowOf, makeSteps } from "../test-support/steps.ts"
import { makeWorld } from "../test-support/world.ts"

const inFlight = async (tier) => {
  const world = await makeWorld()
  const steps = makeSteps()
  const [slow, next] = [steps.step("slow", { tier }), steps.step("next")]
  const flow = flowOf(() => Node.andThen(slow(), next()))
  const gate = steps.hold("slow")
  const engine = await world.start(steps.layer(flow))
  await engine.run(flow.execute({}, { executionId: "run", discard: true }))
  await gate.entered
  const restart = async () => {
    await engine.stop()
    gate.release()
    return world.start(steps.layer(flow))
  }
  return { world, steps, flow, gate, engine, restart }
}

describe("a drain", () => {
  it("lets the step in flight finish, starts no other, and releases the run", async () => {
    const { world, steps, flow, gate, engine, restart } = await inFlight("irreversible")
    const drained = engine.run(engine.control.drain("1 minute"))
    await engine.run(flow.execute({}, { executionId: "late", discard: true }))
    expect(engine.control.health().ok).toBe(false)
    gate.release()
    await drained
    expect(steps.calls).toEqual(["slow"])
    expect(await world.client.run.findMany({ orderBy: { no: "asc" } })).toMatchObject([
      { id: "run", status: "pending", owner: null, crashes: 0 },
      { id: "late", status: "pending", owner: null }
    ])
    const later = await restart()
    await later.reaches("run", "completed")
    await later.reaches("late", "completed")
    expect(steps.calls.toSorted()).toEqual(["next", "next", "slow", "slow"])
  })

  it.each([
    ["sealed", "completed", ["slow", "slow", "next"]],
    ["irreversible", "quarantined", ["slow"]]
  ])("cuts a %s step off when its grace is over, and the run is then %s", async (tier, status, calls) => {
    const { world, steps, engine, restart } = await inFlight(tier)
    await engine.run(engine.control.drain(0))
    expect(await world.runRow("run")).toMatchObject({ status: "pending", owner: null })
    expect((await (await restart()).rests("run")).status).toBe(status)
    expect(steps.calls).toEqual(calls)
  })
})
