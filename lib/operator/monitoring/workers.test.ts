import * as Effect from "effect/Effect"
import { expect, test } from "vitest"
import { flowOf, makeSteps } from "../../engine/test-support/steps.ts"
import { makeWorld } from "../../engine/test-support/world.ts"
import { WaitFor } from "../../flow/index.ts"
import { onPostgres } from "../../store/database/test-support/postgres.ts"
import { listWorkers } from "./workers.ts"

const list = (engine) => engine.run(listWorkers({ role: "viewer" }))
const waits = () => WaitFor.action.call({ name: "go" })

test("a process reports its flows and the runs that it drives now", async () => {
  const steps = makeSteps()
  const flow = flowOf(steps.step("slow"), "Refund")
  const { entered, release } = steps.hold("slow")
  const engine = await (await makeWorld()).start(steps.layer(flow), { maxActiveRuns: 3 })
  await engine.run(flow.execute({}, { executionId: "run", discard: true }))
  await entered
  expect(await list(engine)).toMatchObject({
    items: [{ state: "working", flows: ["Refund"], active: 1, capacity: 3, pid: process.pid, isSelf: true }],
    missingFlows: []
  })
  release()
})

test("a flow that open runs need and nobody has is listed, but not one that its parent leads to", async () => {
  const world = await makeWorld()
  const [child, gone, next] = ["Child", "Gone", "Next"].map((tag) => flowOf(waits, tag))
  const [parent, relay] = [flowOf(() => child.child({}), "Parent"), flowOf(() => next.to({}), "Relay")]
  const before = await world.start(makeSteps().layer(parent, gone, relay))
  for (const [executionId, flow] of Object.entries({ parent, woken: gone, asleep: gone, relay })) {
    await before.run(flow.execute({}, { executionId, discard: true }))
  }
  await before.until(async () => (await world.client.run.count({ where: { status: "suspended" } })) === 5)
  expect((await list(before)).missingFlows).toEqual([])
  await before.stop()

  const after = await world.start(makeSteps().layer(parent))
  await after.run(Effect.asVoid(after.control.signal("woken", "go", null, { actor: "someone" })))
  await after.until(async () => (await world.runRow("woken")).waitReason === "not_registered")
  await expect
    .poll(async () => (await list(after)).missingFlows)
    .toEqual([
      { flow: "Gone", runs: 2, stopped: 1 },
      { flow: "Next", runs: 1, stopped: 0 }
    ])
})

test.runIf(onPostgres)("every process of a fleet is listed, and one that has stopped reporting is silent", async () => {
  const world = await makeWorld()
  const first = await world.start(makeSteps().layer(flowOf(waits, "Old")))
  await world.start(makeSteps().layer(flowOf(waits, "New")))
  const frozen = { id: "frozen", host: "b", pid: 1, flows: "[]", active: 2, capacity: 5, startedAt: 0, seenAt: 0 }
  await world.client.worker.create({ data: { ...frozen, job: crypto.randomUUID() } })
  await expect
    .poll(async () => (await list(first)).items.map(({ state, flows, isSelf }) => `${state} ${flows} ${isSelf}`).sort())
    .toEqual(["silent  false", "working New false", "working Old true"])
})
