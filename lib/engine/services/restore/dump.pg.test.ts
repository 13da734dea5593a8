import * as Exit from "effect/Exit"
import { execFileSync } from "node:child_process"
import { join } from "node:path"
import { expect, inject, it } from "vitest"
import { findPostgres } from "../../../../scripts/support/postgres.js"
import { WaitFor } from "../../../flow/index.ts"
import { Node } from "../../../plan/index.ts"
import { newSchemaName, onServer } from "../../../store/database/test-support/postgres.ts"
import { boot } from "../../test-support/steps.ts"
import { makeWorld } from "../../test-support/world.ts"

const tool = (name, flags, input) => execFileSync(join(findPostgres(), name), flags, { input, maxBuffer: 2 ** 26 })

const newDatabase = async () => {
  const name = newSchemaName()
  await onServer(`CREATE DATABASE ${name}`)
  return Object.assign(new URL(inject("postgres")), { pathname: name }).href
}

const paysOnSignal = (step) => {
  const pay = step("pay", { tier: "irreversible" })
  return () => Node.andThen(WaitFor.action.call({ name: "go" }), pay())
}

const start = async (url) => {
  const world = await makeWorld(url)
  return { world, ...(await boot(world, paysOnSignal)) }
}

it("a restored dump holds its open runs until a resume, and the original goes on", async () => {
  const [original, restored] = [await newDatabase(), await newDatabase()]
  const first = await start(original)
  await first.begin()
  await first.rests("run")
  tool("psql", ["-v", "ON_ERROR_STOP=1", restored], tool("pg_dump", [original]))

  const second = await start(restored)
  await second.signal("go")
  expect(await second.world.runRow("run")).toMatchObject({ status: "quarantined" })
  expect(await second.world.quarantines("run")).toMatchObject([
    { cause: "restored", message: expect.stringContaining("a backup") }
  ])
  expect(await second.world.client.worker.count()).toBe(1)

  await (await start(original)).signal("go")
  expect(await first.result()).toEqual(Exit.succeed("pay"))
  expect(second.steps.calls).toEqual([])

  await second.begin("later")
  await second.rests("later")
  await second.resume()
  expect(await second.result()).toEqual(Exit.succeed("pay"))
  expect(await (await start(restored)).world.runRow("later")).toMatchObject({ status: "suspended" })
})

it("a worker whose connections outlast a restore begins no payment, and holds the run", async () => {
  const { world, begin, rests, signal, reaches, steps } = await start(await newDatabase())
  await begin()
  await rests("run")
  await world.client.workerProgress.updateMany({ data: { count: 0 } })
  await signal("go").catch(() => undefined)
  await reaches("run", "quarantined")
  expect(await world.quarantines("run")).toMatchObject([{ cause: "restored" }])
  expect(steps.calls).toEqual([])
})
