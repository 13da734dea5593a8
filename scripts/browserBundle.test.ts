import { isBuiltin } from "node:module"
import { join } from "node:path"
import { build } from "vite"
import { expect, test } from "vitest"
import { root } from "./support/run.js"

/** Bundles a file for a browser, and gives each Node module that anything in it imports. */
const nodeImportsOf = async (entry: string) => {
  const found = new Set<string>()
  const resolveId = (id: string) => (isBuiltin(id) && found.add(id) ? false : null)
  await build({
    configFile: false,
    logLevel: "silent",
    publicDir: false,
    plugins: [{ name: "find-node-imports", enforce: "pre", resolveId }],
    build: { write: false, minify: false, lib: { entry: join(root, entry), formats: ["es"] } }
  })
  return [...found]
}

test.each(["lib/flow/index.ts", "lib/plan/index.ts", "lib/api/client.ts"])(
  "%s bundles for a browser with no Node import",
  async (entry) => expect(await nodeImportsOf(entry)).toEqual([])
)

test("a Node import would be noticed", async () => {
  expect(await nodeImportsOf("lib/store/database/url.ts")).toContain("node:path")
})
