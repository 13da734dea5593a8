import { readFileSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { gunzipSync } from "node:zlib"
import { expect, it } from "vitest"
import { scratchFile } from "../../../store/database/test-support/databases.ts"
import { makeWorld, operator } from "../../test-support/world.ts"
import { sharedNames } from "./test-support/sharedNames.ts"

it.each([
  ["sequence", ["Staging?", "Production?"], ["staging", "production"]],
  ["between", ["Production?"], ["production"]],
  ["parallel", ["Staging?", "Production?"], ["staging", "production"]],
  ["equal", ["Go on?"], ["staging", "production"]],
  ["shared", [], ["both"]]
])("the run %s, which version 0.1.0 parked with one name for two questions, finishes", async (id, prompts, effects) => {
  const path = scratchFile()
  writeFileSync(path, gunzipSync(readFileSync(join(import.meta.dirname, "test-support/sharedNames.db.gz"))))
  const world = await makeWorld(`file:${path}`)
  const [asked, deployed] = [[], []]
  // Each step is taken by an engine of its own, so nothing rests on what one has in memory.
  while ((await world.runRow(id)).status === "suspended") {
    const engine = await world.start(sharedNames(deployed))
    const [{ id: waitId, detail }] = await world.waits(id)
    if (detail.question) asked.push(detail.question.prompt)
    const { answer, signal } = engine.control
    await engine.run(detail.question ? answer(waitId, true, operator) : signal(id, "go", null, operator))
    await engine.rests(id)
    await engine.crash()
  }
  expect([(await world.runRow(id)).status, asked, deployed]).toEqual(["completed", prompts, effects])
})
