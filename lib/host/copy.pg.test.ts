import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import { copyFileSync, rmSync } from "node:fs"
import { dirname } from "node:path"
import { expect, test } from "vitest"
import { layerFlows } from "../api/test-support/flows.ts"
import { ask, join, signIn, tokenFor } from "../api/test-support/people.ts"
import { serve } from "../api/test-support/serve.ts"
import { makeWorld, operator } from "../engine/test-support/world.ts"
import { append, flowOf, look, step } from "../engine/workspace/test-support/steps.ts"
import { WaitFor } from "../flow/index.ts"
import { Node } from "../plan/index.ts"
import { layerDatabase } from "../store/database/Database.ts"
import { build, open, refusal, scratchFile } from "../store/database/test-support/databases.ts"
import { scratchSchema } from "../store/database/test-support/postgres.ts"
import { derivedTables } from "../store/listing/intake.ts"
import { watermarkSetting } from "../store/listing/watermark.ts"
import { copyToPostgres } from "../store/transfer/copy.ts"

const [write, last] = [step("write", append("log", "written once")), step("look", look, { tier: "sealed" })]
const files = flowOf(
  Node.andThen(write.node, Node.andThen(WaitFor.action.call({ name: "go" }), last.node)),
  write,
  last
)
const flows = Layer.merge(layerFlows, files.layer)

/** Every row of every model that a copy takes, in one order. */
const contentsOf = async (client) => {
  const derived = [...derivedTables, "DatabaseFile"].map((name) => name.toLowerCase())
  const models = Object.keys(client).filter((name) => /^[a-z]/.test(name) && client[name]?.fields)
  const contents = {}
  for (const model of models.filter((name) => !derived.includes(name.toLowerCase()))) {
    const rows = (await client[model].findMany()).filter(({ name }) => name !== watermarkSetting)
    contents[model] = rows.map((row) => JSON.stringify(row)).toSorted()
  }
  return contents
}

test("every row arrives as it was, and parked runs, people and tokens carry on on PostgreSQL", async () => {
  const path = scratchFile()
  const [from, to] = [`file:${path}`, scratchSchema()]
  const before = await serve({ flows, url: from })
  const text = 'a "quote", a \\ and {braces}, NULL, \u0000, \ud800 and 🚂'
  await before.api.createGroup("finance")
  const ada = await join(before, "ada", "approver", ["finance"])
  const robot = await tokenFor(before, before.api, { name: "robot", role: "operator", groups: ["finance"] })
  const task = await ask(before, { assignees: ["finance"] }, before.api, "asks")
  await before.run("flow", {}, "suspended", { id: "files" })
  await before.run("Echo", { value: text }, "completed", { id: "needle" })
  await before.run("Echo", { value: 1 }, "completed", { id: "pruned" })
  const pruned = await before.database.run.delete({ where: { id: "pruned" } })
  await before.database.prunedRun.create({ data: { id: "pruned", status: "completed", finishedAt: 1 } })
  await before.database.cacheFile.create({ data: { key: "NULL", digest: "", content: Uint8Array.of(0, 255, 92) } })
  await expect(copyToPostgres(from, to, () => {})).rejects.toThrow("is in use")
  await before.stop()

  const progress = []
  const copied = await copyToPostgres(from, to, (at) => progress.push(at))
  expect(copied).toMatchObject({ runs: 3, workspaces: dirname(path) })
  expect(progress.at(-1)).toMatchObject({ copied: copied.rows, total: copied.rows })
  expect(await refusal(from)).toMatchObject({ code: "moved", message: expect.stringContaining(copied.target) })
  rmSync(`${path}-moved`)
  const [source, target] = [await open(path), await build(layerDatabase(to))]
  expect(await contentsOf(target.client)).toEqual(await contentsOf(source.client))
  await source.close()
  await expect(copyToPostgres(from, to, () => {})).rejects.toThrow("is not empty")

  const after = await serve({ flows, url: to, directory: copied.workspaces })
  expect((await signIn(after, ada.email)).ok).toBe(true)
  await after.client(ada.headers).answer(task.id, true)
  await after.client(robot.headers).signal("files", "go", null)
  expect((await after.reaches("asks", "completed")).result).toBe(true)
  expect((await after.reaches("files", "completed")).result).toEqual({ log: "written once" })
  expect((await after.api.getRun("needle")).result).toBe(text)
  await expect.poll(async () => (await after.api.listRuns({ q: "needle" })).items.length).toBe(1)
  await after.run("Echo", { value: 2 }, "completed", { id: "new" })
  expect((await after.database.run.findUnique({ where: { id: "new" } })).no).toBe(pruned.no + 1)
})

test("a copy that fails leaves no row, and the next one takes a run that a crash cut off", async () => {
  const [from, to] = [`file:${scratchFile()}`, scratchSchema()]
  const world = await makeWorld(from)
  const hangs = step("work", Effect.never, { tier: "sealed" })
  const first = await world.start(flowOf(hangs.node, hangs).layer)
  await first.run(first.control.start({ flow: "flow", payload: {}, id: "run" }, operator))
  await first.crash()
  await world.close()

  const failing = ({ table }) => expect(table).not.toBe("Run")
  await expect(copyToPostgres(from, to, failing)).rejects.toThrow("Run")
  await (await makeWorld(from)).close()
  const fleet = await makeWorld(to)
  expect(Object.values(await contentsOf(fleet.client)).flat()).toEqual([])

  await copyToPostgres(from, to, () => {})
  const works = step("work", Effect.succeed("done"), { tier: "sealed" })
  await (await fleet.start(flowOf(works.node, works).layer)).reaches("run", "completed")
})

test("the open runs of a restored file are held in the copy too", async () => {
  const [original, restored, to] = [scratchFile(), scratchFile(), scratchSchema()]
  const before = await serve({ url: `file:${original}` })
  await before.run("Wait", {}, "suspended", { id: "run" })
  await before.stop()
  copyFileSync(original, restored)
  await copyToPostgres(`file:${restored}`, to, () => {})
  expect(await (await makeWorld(to)).quarantines("run")).toMatchObject([{ cause: "restored" }])
})

test("a table that the target has no place for stops the copy", async () => {
  const path = scratchFile()
  const source = await open(path)
  await source.client.$executeRawUnsafe(`CREATE TABLE "Notes" ("text" TEXT)`)
  await source.close()
  await expect(copyToPostgres(`file:${path}`, scratchSchema(), () => {})).rejects.toThrow("Notes.text")
})
