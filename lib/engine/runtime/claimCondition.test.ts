import { expect, it, vi } from "vitest"
import { WaitFor } from "../../flow/index.ts"
import { boot } from "../test-support/steps.ts"
import { makeWorld } from "../test-support/world.ts"

// Adds a rule to the condition, as a limit would: nothing may be claimed while a certain setting exists.
vi.mock("../../store/status/conditions.ts", async (original) => {
  const [real, { fixed }] = [await original(), await import("../../store/sql/index.ts")]
  const isClaimable = (...given) =>
    fixed`${real.isClaimable(...given)} AND NOT EXISTS (SELECT 1 FROM "Setting" WHERE "name" = 'closed')`
  return { ...real, isClaimable }
})

it("a rule that is added to the condition holds for a start, a signal and a restart", async () => {
  const world = await makeWorld()
  const start = () => boot(world, () => () => WaitFor.action.call({ name: "go" }))
  const rows = () => world.client.run.findMany({ select: { status: true, owner: true, epoch: true } })
  const first = await start()
  await first.begin("run")
  await first.rests("run")

  await world.client.setting.create({ data: { name: "closed", value: "" } })
  await first.begin("new")
  await first.signal("go")
  const freeIdentity = { status: "pending", owner: null, epoch: 1 }
  expect(await rows()).toEqual([freeIdentity, freeIdentity])
  await first.stop()
  const second = await start()
  await second.begin("newer")
  await second.stop()
  expect(await rows()).toEqual([freeIdentity, freeIdentity, freeIdentity])

  await world.client.setting.delete({ where: { name: "closed" } })
  const third = await start()
  await third.reaches("run", "completed")
  await third.reaches("new", "suspended")
})
