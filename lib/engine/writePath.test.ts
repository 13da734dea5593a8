import * as Effect from "effect/Effect"
import { describe, expect, it } from "vitest"
import { WaitFor } from "../flow/index.ts"
import { Node } from "../plan/index.ts"
import { flowOf, makeSteps } from "./test-support/steps.ts"
import { makeWorld } from "./test-support/world.ts"

const counting = async (build) => {
  const world = await makeWorld()
  const steps = makeSteps()
  const step = steps.step("step")
  const flow = flowOf(() => build(step))
  const batches = []
  // Bookkeeping is left to ride, so that a slow machine adds no commits.
  const intercept = (commit) =>
    Object.assign((batch) => (batches.push(batch), commit(batch)), { later: () => () => undefined })
  const engine = await world.start(steps.layer(flow), { intercept })
  await engine.run(flow.execute({}))
  batches.length = 0
  return { world, engine, flow, batches }
}

const chain = (length) => (step) =>
  Array.from({ length }, (_, n) => step(n)).reduce((first, next) => Node.andThen(first, next))

describe("the write path", () => {
  it("commits each step of a chain by itself, with entries alone", async () => {
    const { engine, flow, batches } = await counting(chain(20))
    await engine.run(flow.execute({}))
    expect(batches).toHaveLength(22)
    expect(batches.slice(1, -1).every((batch) => batch.every(({ _tag }) => _tag === "Append"))).toBe(true)
  })

  it("commits 200 runs of three steps in five batches, and stores their plan once", async () => {
    const { world, engine, flow, batches } = await counting(chain(3))
    await Promise.all(Array.from({ length: 200 }, () => engine.run(flow.execute({}))))
    expect(batches).toHaveLength(5)
    expect(await world.client.plan.count()).toBe(1)
  })

  it("refuses every write of a driver whose run has been claimed by another, and none of its neighbour's", async () => {
    const world = await makeWorld()
    const steps = makeSteps()
    const [slow, pay] = [steps.step("slow"), steps.step("pay", { tier: "irreversible" })]
    const flow = flowOf(() => Node.all({ a: Node.andThen(slow(), pay()), b: WaitFor.action.call({ name: "go" }) }))
    const gate = steps.hold("slow")
    const engine = await world.start(steps.layer(flow))
    await engine.run(
      Effect.forEach(["stale", "sound"], (executionId) => flow.execute({}, { executionId, discard: true }))
    )
    await engine.until(async () => (await world.client.wait.count()) === 2)
    const taken = await world.client.run.update({
      where: { id: "stale" },
      data: { epoch: { increment: 1 }, owner: "another" }
    })
    const entries = () => world.client.entry.count({ where: { runNo: taken.no } })
    const before = await entries()

    gate.release()
    await engine.reaches("sound", "suspended")
    await engine.run(engine.control.drain("1 minute"))
    expect([await world.runRow("stale"), await entries()]).toEqual([taken, before])
    expect(steps.calls).toEqual(["slow", "slow", "pay"])
  })
})
