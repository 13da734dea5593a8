import * as Effect from "effect/Effect"
import { appendFileSync, readFileSync, rmSync } from "node:fs"
import { dirname, join } from "node:path"
import { expect, test } from "vitest"
import { Workspace } from "../../workspace/Workspace.ts"
import { chain, fatesOf, makeBench } from "./test-support/bench.ts"

/** Each step but the first adds its name to one file. */
const built = async () => {
  const files = []
  const append = (name) =>
    Effect.map(Workspace.directory, (directory) => {
      files.push(join(directory, "log"))
      appendFileSync(files.at(-1), `${name} `)
    })
  const bench = await makeBench((step) => {
    const writer = (name, tier) => step(name, { tier }, append(name))
    const steps = [step("load"), writer("fetch", "sealed"), writer("patch", "compensable"), writer("pack", "sealed")]
    return () => chain(...steps.map((each) => each()))
  }, "pack")
  await bench.begin()
  return { bench, first: files[0], latest: () => readFileSync(files.at(-1), "utf8") }
}

test("the new run gets a copy of the files that kept steps wrote", async () => {
  const { bench, first, latest } = await built()
  expect((await bench.preview("pack")).workspace).toBe("copied")
  expect((await bench.retry("pack")).calls).toEqual(["pack"])
  expect([readFileSync(first, "utf8"), latest()]).toEqual(["fetch patch ", "fetch patch pack "])
})

test("a compensable step that runs again never meets its own writes", async () => {
  const { bench, latest } = await built()
  const preview = await bench.preview("patch")
  expect([preview.workspace, fatesOf(preview)]).toMatchObject(["rebuilt", { load: "keep", fetch: "workspace" }])
  await bench.retry("patch")
  expect(latest()).toBe("fetch patch pack ")
})

test("files that are gone are made again", async () => {
  const { bench, first, latest } = await built()
  rmSync(dirname(first), { recursive: true })
  expect((await bench.retry("pack")).calls).toEqual(["fetch", "patch", "pack"])
  expect(latest()).toBe("fetch patch pack ")
})
