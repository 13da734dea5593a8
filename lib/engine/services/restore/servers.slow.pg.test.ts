import * as Exit from "effect/Exit"
import { expect, it, onTestFinished } from "vitest"
import { WaitFor } from "../../../flow/index.ts"
import { Node } from "../../../plan/index.ts"
import { Cluster } from "../../../store/database/test-support/Cluster.ts"
import { scratch } from "../../../store/database/test-support/databases.ts"
import { boot } from "../../test-support/steps.ts"
import { makeWorld } from "../../test-support/world.ts"

const paysOnSignal = (step) => {
  const pay = step("pay", { tier: "irreversible" })
  return () => Node.andThen(WaitFor.action.call({ name: "go" }), pay())
}

const own = (cluster: Cluster) => {
  onTestFinished(() => cluster.remove())
  return cluster
}

/** A server with a parked run, and the worker that parked it. Workers share a disk unless they are given another. */
const setUp = async () => {
  const server = own(await Cluster.start())
  const disk = scratch()
  const start = async (workspaces = disk) => {
    const world = await makeWorld(server.url, workspaces)
    return { world, ...(await boot(world, paysOnSignal)) }
  }
  const worker = await start()
  await worker.begin()
  await worker.rests("run")
  return { server, start, worker }
}

const eventually = (ask) => expect.poll(ask, { timeout: 60_000 })

const pay = async (worker) => {
  await eventually(() => worker.signal("go")).toBeUndefined()
  expect(await worker.rests("run")).not.toMatchObject({ status: "quarantined" })
  expect(await worker.result()).toEqual(Exit.succeed("pay"))
}

const held = (why) => [{ cause: "restored", message: expect.stringContaining(why) }]

it.each([
  ["", false, true, "lacks commits"],
  [" on a new timeline", true, true, "lacks commits"],
  [", to a worker on a new disk", false, false, "base backup"],
  [" on a new timeline, to a worker on a new disk", true, false, "point in time"]
])("a base backup holds its open run when it starts%s", async (_, recovers, hasSameDisk, why) => {
  const { server, start, worker } = await setUp()
  const backup = own(server.backUp({ recovers }))
  await pay(worker)
  await worker.world.close()
  await server.stop()
  await backup.resume()

  const restored = await start(hasSameDisk ? undefined : scratch())
  await restored.signal("go")
  expect([await restored.world.quarantines("run"), restored.steps.calls]).toMatchObject([held(why), []])
  await restored.begin("later")
  await restored.resume()
  expect(await restored.result()).toEqual(Exit.succeed("pay"))
  // Neither the old marks nor the server's origin raise the alarm again.
  for (const disk of [undefined, scratch()]) expect(await (await start(disk)).world.quarantines("later")).toEqual([])
})

it("a cold copy of the data directory holds its open run", async () => {
  const { server, start, worker } = await setUp()
  await worker.world.close()
  await server.stop()
  const copy = own(server.copy())
  await server.resume()
  const next = await start()
  await pay(next)
  await next.world.close()
  await server.stop()
  await copy.resume()
  expect(await (await start()).world.quarantines("run")).toMatchObject(held("lacks commits"))
})

it("a worker that stays up across a restore holds the run, and goes on working", async () => {
  const { server, worker } = await setUp()
  const backup = own(server.backUp())
  await pay(worker)
  await server.crash()
  await backup.resume()
  await eventually(() => worker.world.quarantines("run")).toMatchObject(held("lacks commits"))
  await eventually(() => worker.signal("go")).toBeUndefined()
  expect(worker.steps.calls).toEqual(["pay"])
  await worker.resume()
  await worker.reaches("run", "completed")
  expect(worker.steps.calls).toEqual(["pay", "pay"])
  await worker.world.close()
})

it.each(["crash", "stop"] as const)(
  "a %s of the server holds nothing, even for a worker on a new disk",
  async (end) => {
    const { server, start, worker } = await setUp()
    await worker.world.close()
    await server[end]()
    await server.resume()
    await pay(await start(scratch()))
  }
)

it.each([true, false])("a failover that lost nothing holds nothing (the worker stays up: %s)", async (staysUp) => {
  const { server, start, worker } = await setUp()
  if (!staysUp) await worker.world.close()
  await server.crash()
  await own(server.copy({ recovers: true })).resume()
  // One on a new disk cannot tell, and waits for the worker that can.
  const next = await start(staysUp ? scratch() : undefined)
  expect(await next.world.quarantines("run")).toEqual([])
  await pay(next)
  if (staysUp) await worker.world.close()
})
