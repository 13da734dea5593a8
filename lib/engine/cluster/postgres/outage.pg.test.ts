import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as Logger from "effect/Logger"
import * as ManagedRuntime from "effect/ManagedRuntime"
import pg from "pg"
import { expect, it, onTestFinished, vi } from "vitest"
import { WaitFor } from "../../../flow/index.ts"
import { scratchSchema } from "../../../store/database/test-support/postgres.ts"
import { startRelay } from "../../../store/database/test-support/relay.ts"
import { Engine } from "../../index.ts"
import { boot } from "../../test-support/steps.ts"
import { makeWorld, operator } from "../../test-support/world.ts"
import { deafWorld, eventually, holdPolls } from "./test-support/fleet.ts"

const waits = () => () => WaitFor.action.call({ name: "go" })

const relayed = async (database: string) => {
  const relay = await startRelay(database)
  onTestFinished(relay.close)
  return { relay, world: await makeWorld(relay.url) }
}

it("a request to start a run that is under way is refused in an outage, and the run then finishes", async () => {
  const { relay, world } = await relayed(scratchSchema())
  const worker = await boot(world, (step) => step("pay", { tier: "irreversible" }))
  const gate = worker.steps.hold("pay")
  await worker.begin()
  await gate.entered
  const mend = relay.refuse()
  const again = worker.control.start({ flow: "flow", id: "run", payload: {} }, operator)
  expect(await worker.run(Effect.flip(again))).toMatchObject({ kind: "unavailable" })
  gate.release()
  mend()
  // The test's own reads go through the relay too.
  await eventually(() => world.client.run.count({ where: { status: "completed" } }).catch(() => 0))
  expect(worker.steps.calls).toEqual(["pay"])
})

it("news that a worker could not send goes out at its next poll", async () => {
  holdPolls()
  const database = scratchSchema()
  const listener = await (await makeWorld(database)).start(Layer.empty)
  const { relay, world } = await relayed(database)
  let mend
  const intercept = (commit) => async (batch) => {
    const committed = await commit(batch)
    if (committed.news.quarantined.length > 0) mend = relay.refuse()
    return committed
  }
  const sender = await boot(world, waits, { intercept })
  await sender.begin()
  await listener.reaches("run", "suspended")
  const { mock } = vi.spyOn(pg.Pool.prototype, "query")
  onTestFinished(() => void vi.restoreAllMocks())
  await sender.run(sender.control.quarantine("run", { ...operator, reason: "Look" }))
  let hasHeard = false
  listener.control.watch((runNos) => (hasHeard ||= runNos.size === 0))
  // A broadcast that closely follows another is sent a moment later, and the outage must last until then.
  await eventually(() =>
    mock.calls.some(([text], at) => text.includes?.("pg_notify") && mock.settledResults[at].type === "rejected")
  )
  mend()
  await eventually(() => vi.advanceTimersByTime(2_000) && hasHeard)
})

it("a worker that was taken for dead wakes the runs that parked for want of it, once it is back", async () => {
  holdPolls()
  const world = await deafWorld()
  const able = await boot(world, waits)
  await able.begin()
  await able.reaches("run", "suspended")
  await world.client.worker.deleteMany()
  const unable = await world.start(Layer.empty)
  await unable.run(unable.control.signal("run", "go", null, operator))
  await unable.until(async () => (await world.runRow("run")).waitReason === "not_registered")
  await unable.stop()
  vi.advanceTimersByTime(2_000)
  await able.reaches("run", "completed")
})

it("a worker that came and went between two polls is not waited for", async () => {
  holdPolls()
  const world = await deafWorld()
  const unable = await world.start(Layer.empty)
  await new Promise((polled) => {
    unable.control.watch(polled)
    vi.advanceTimersByTime(2_000)
  })
  const passing = await boot(world, waits)
  await passing.begin()
  await passing.reaches("run", "suspended")
  await unable.run(unable.control.signal("run", "go", null, operator))
  await unable.reaches("run", "pending")
  await passing.stop()
  await eventually(async () => vi.advanceTimersByTime(2_000) && (await world.runRow("run")).status === "suspended")
  expect(await world.waits("run")).toMatchObject([{ reason: "not_registered" }])
})

it("a poll that fails is logged, and so is its recovery", async () => {
  holdPolls()
  const relay = await startRelay(scratchSchema())
  onTestFinished(relay.close)
  const lines = []
  const logger = Logger.layer([Logger.make(({ message }) => void lines.push(String(message)))])
  const runtime = ManagedRuntime.make(Layer.provide(Engine.layer({ database: relay.url }), logger))
  await runtime.context()
  const logged = (line) => eventually(() => vi.advanceTimersByTime(2_000) && lines.includes(line))
  const mend = relay.refuse()
  await logged("Looking for other workers' changes failed, and will be tried again")
  mend()
  await logged("Looking for other workers' changes works again")
  await runtime.dispose()
  expect(lines.filter((line) => line.startsWith("Looking for"))).toHaveLength(2)
})

it("an idle worker keeps raising the count by which a restore is noticed", async () => {
  holdPolls()
  const world = await makeWorld()
  await world.start(Layer.empty)
  const highest = async () => (await world.client.workerProgress.aggregate({ _max: { count: true } }))._max.count
  const before = await highest()
  await eventually(async () => vi.advanceTimersByTime(2_000) && (await highest()) > before + 3)
})
