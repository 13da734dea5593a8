import { readdirSync } from "node:fs"
import { join } from "node:path"
import { expect, test } from "vitest"
import { TypeId } from "../../Flow/model.ts"
import { searchForMisuses } from "./search.ts"

const root = join(import.meta.dirname, "../../../..")

test("a search of the examples and templates finds no fault", async () => {
  const files = ["examples", "templates"].flatMap((folder) =>
    readdirSync(join(root, folder), { recursive: true, encoding: "utf8" })
      .filter((file) => file.endsWith(".ts") && !/test|^next|node_modules/.test(file))
      .map((file) => join(root, folder, file))
  )
  const exported = (await Promise.all(files.map((file) => import(file)))).flatMap(Object.values)
  const flows = exported.filter((value) => value?.[TypeId])
  expect(flows.length).toBeGreaterThan(5)
  expect(flows.flatMap(searchForMisuses)).toEqual([])
})
