import * as Effect from "effect/Effect"
import { symlinkSync } from "node:fs"
import { expect, test } from "vitest"
import { Sources } from "./dev/Sources.ts"
import { importFile } from "./importFile.ts"
import { makeProject } from "./test-support/project.ts"

const valueOf = async (path: string, sources?: Sources) => (await importFile(path, sources)).default

test("paths come from the nearest tsconfig, with its comments and what it extends, and never replace effect", async () => {
  const project = makeProject({
    "config/base.json": `{ "compilerOptions": { "paths": { "@/*": ["../gone/*", "../src/*"], "effect": ["../src/b"] } } }`,
    "tsconfig.json": `\uFEFF// Ours\r\n{ "extends": "./config/base.json", /* nothing else */ }`,
    "src/a.ts": `export { b as a } from "@/b.js"`,
    "src/b.ts": `export const b: string = "found"`,
    "src/flows.ts": `import { a } from "@/a"; import { Effect } from "effect"; export default [a, Effect.gen]`
  })
  expect(await valueOf(project.path("src/flows.ts"))).toEqual(["found", Effect.gen])
})

test("a tsconfig that extends what is not installed matters only to an import that needs it", async () => {
  const project = makeProject({
    "tsconfig.json": `{ "extends": "@tsconfig/absent", "compilerOptions": { "paths": { "@/*": ["./*"] } } }`,
    "plain.ts": `export default "loads"`,
    "aliased.ts": `export { default } from "@/plain"`
  })
  expect(await valueOf(project.path("plain.ts"))).toBe("loads")
  await expect(valueOf(project.path("aliased.ts"))).rejects.toThrow(/tsconfig.json were not used: .*@tsconfig\/absent/)
})

test.each(["signalbox/Node", "effect/Absent"])(
  "an import of %s, which is not there, is named as it was written",
  async (id) => {
    const path = makeProject({ "flows.ts": `import "${id}"` }).path("flows.ts")
    await expect(valueOf(path)).rejects.toThrow(`Cannot find module '${id}'\nRequire stack:\n- ${path}`)
  }
)

test.each([
  ["react", {}],
  ["mail", { jsxImportSource: "mail" }]
])("JSX is made by %s, and a cast in a .ts file stays a cast", async (maker, compilerOptions) => {
  const project = makeProject({
    "tsconfig.json": JSON.stringify({ compilerOptions }),
    [`node_modules/${maker}/jsx-runtime.js`]: `exports.jsx = (tag, { children }) => ["${maker}", tag, children]`,
    "receipt.tsx": `export const receipt = (cents: number) => <b>{cents}</b>`,
    "footer.jsx": `export default <i>Thanks</i>`,
    "flows.ts": `import { receipt } from "./receipt"; import footer from "./footer"; export default [receipt(<number>42), footer]`
  })
  expect(await valueOf(project.path("flows.ts"), new Sources())).toEqual([
    [maker, "b", 42],
    [maker, "i", "Thanks"]
  ])
})

test("a path that only gives a package its types does not replace the package", async () => {
  const project = makeProject({
    "tsconfig.json": `{ "compilerOptions": { "paths": { "untyped": ["./types/untyped.d.ts"] } } }`,
    "types/untyped.d.ts": `export declare const value: string`,
    "node_modules/untyped/index.js": `exports.value = "real"`,
    "flows.ts": `export { value as default } from "untyped"`
  })
  expect(await valueOf(project.path("flows.ts"))).toBe("real")
})

test("a file may have a require and a __filename of its own, and old JavaScript need not be strict", async () => {
  const project = makeProject({
    "old.cjs": `var value = 010; module.exports = (function () { return this === globalThis && value })()`,
    "flows.ts": `import { createRequire } from "node:module"; import old from "./old.cjs"
      const __filename = import.meta.url, require = createRequire(__filename)
      export default [require("node:path").basename(__filename), old]`
  })
  expect(await valueOf(project.path("flows.ts"), new Sources())).toEqual(["flows.ts", 8])
})

test("compiled files stay strict, and keep their line numbers", async () => {
  const project = makeProject({ "flows.ts": `#!/usr/bin/env node\nexport default 1\nObject.freeze({ a: 1 }).a = 2` })
  await expect(valueOf(project.path("flows.ts"))).rejects.toMatchObject({
    stack: expect.stringContaining("flows.ts:3:")
  })
})

test.each(["module", "commonjs"])("in a %s project, each kind of file is run again, and once a load", async (type) => {
  const kinds = (value: number) => ({
    "a.ts": `export default ${value}`,
    "b.mjs": `export { default } from "./deep.mjs"`,
    "deep.mjs": `export default await Promise.resolve(${value}); export const identity = {}`,
    "c.js": type === "module" ? `export default ${value}` : `module.exports = ${value}`,
    "d.cjs": `module.exports = { value: require("./deep.cjs") }`,
    "deep.cjs": `module.exports = ${value}`,
    "e.json": `{ "value": ${value} }`
  })
  const project = makeProject({
    "package.json": JSON.stringify({ type }),
    "node_modules/library/index.js": `exports.loads = globalThis.${type}Loads = (globalThis.${type}Loads ?? 0) + 1`,
    "other.ts": `export { identity } from "./deep.mjs"`,
    "flows.ts": `import a from "./a"; import b from "./b.mjs"; import c from "./c.js"; import d from "./d.cjs"
      import e from "./e.json"; import { loads } from "library"
      import { identity } from "./deep.mjs"; import * as other from "./other.ts"
      export default [a, b, c, d.value, e.value, loads, identity === other.identity]`
  })
  for (const value of [1, 2]) {
    project.save(kinds(value))
    expect(await valueOf(project.path("flows.ts"), new Sources())).toEqual([...Array(5).fill(value), 1, true])
  }
})

test("a load notices a new import, one that appears, a deleted directory that comes back, an install and new paths", async () => {
  const project = makeProject({ "flows.ts": `export default "alone"` })
  let sources = new Sources()
  const load = () => valueOf(project.path("flows.ts"), (sources = new Sources())).catch(() => "fails")
  const after = async (change: () => void) => {
    change()
    await Effect.runPromise(sources.changed)
    return load()
  }
  await load()
  expect(await after(() => project.save({ "flows.ts": `export { default } from "./lib/a.js"` }))).toBe("fails")
  expect(await after(() => project.save({ "lib/a.ts": `export default "appeared"` }))).toBe("appeared")
  expect(await after(() => project.remove("lib"))).toBe("fails")
  expect(await after(() => project.save({ "lib/a.ts": `export { default } from "late"` }))).toBe("fails")
  const late = {
    "node_modules/late/package.json": `{ "type": "module", "exports": "./main.js" }`,
    "node_modules/late/main.js": `export default "installed"`
  }
  expect(await after(() => project.save(late))).toBe("installed")

  const pathTo = (file: string) => ({ "base.json": `{ "compilerOptions": { "paths": { "late": ["./${file}"] } } }` })
  project.save({ "one.ts": `export default 1`, "two.ts": `export default 2`, ...pathTo("one.ts") })
  expect(await after(() => project.save({ "tsconfig.json": `{ "extends": "./base.json" }` }))).toBe(1)
  expect(await after(() => project.save(pathTo("two.ts")))).toBe(2)
})

const aliasTo = (folder: string, more = {}) =>
  JSON.stringify({ compilerOptions: { paths: { "@/*": [`./${folder}/*`] } }, ...more })

/** An app, and a package that it reaches through a workspace's link. Both have the alias `@/`. */
const makeMonorepo = (files: Record<string, string>) => {
  const project = makeProject({
    "app/tsconfig.json": aliasTo("src"),
    "app/src/name.ts": `export default "app"`,
    "app/flows.ts": `import own from "@/name"; import other from "billing"; export default [own, other]`,
    "billing/package.json": `{ "name": "billing", "type": "module", "exports": "./lib/index.ts" }`,
    "billing/lib/index.ts": `export { default } from "@/name"`,
    "billing/lib/name.ts": `export default "billing"`,
    "node_modules/.keep": "",
    ...files
  })
  symlinkSync(project.path("billing"), project.path("node_modules/billing"))
  return project
}

test.each<[string, Record<string, string>]>([
  ["its own paths", { "billing/tsconfig.json": aliasTo("lib") }],
  [
    "the paths that it extends",
    { "billing/tsconfig.json": `{ /* shared */ "extends": "../base", }`, "base.json": aliasTo("billing/lib") }
  ],
  [
    "its baseUrl",
    {
      "billing/tsconfig.json": `{ "compilerOptions": { "baseUrl": "lib" } }`,
      "billing/lib/index.ts": `export { default } from "name"`
    }
  ],
  [
    "the project that it refers to",
    {
      "billing/tsconfig.json": `{ "files": [], "references": [{ "path": "./tsconfig.test.json" }, { "path": "./tsconfig.lib.json" }] }`,
      "billing/tsconfig.test.json": aliasTo("test", { include: ["test"], references: [{ path: "." }] }),
      "billing/tsconfig.lib.json": aliasTo("lib", { include: ["lib"] })
    }
  ],
  [
    "its paths in require.resolve and import.meta.resolve",
    {
      "billing/tsconfig.json": aliasTo("lib"),
      "billing/lib/index.ts": `export default import.meta.resolve("@/name").endsWith(require.resolve("@/name")) && (await import("@/name")).default`
    }
  ]
])("a sibling package is resolved by %s", async (_, files) => {
  expect(await valueOf(makeMonorepo(files).path("app/flows.ts"))).toEqual(["app", "billing"])
})

test("a sibling gets the app's alias only if it has none of that name, and a change of its tsconfig is noticed", async () => {
  const project = makeMonorepo({ "billing/tsconfig.json": "{}" })
  let sources = new Sources()
  const load = () => valueOf(project.path("app/flows.ts"), (sources = new Sources())).catch(String)
  const after = async (files: Record<string, string>) => {
    project.save(files)
    await Effect.runPromise(sources.changed)
    return load()
  }
  expect(await load()).toEqual(["app", "app"])
  expect(await after({ "billing/tsconfig.json": aliasTo("new") })).toContain("Cannot find module '@/name'")
  expect(await after({ "billing/new/name.ts": `export default "new"` })).toEqual(["app", "new"])
  expect(await after({ "billing/lib/tsconfig.json": aliasTo(".") })).toEqual(["app", "billing"])
  expect(await after({ "billing/lib/name.ts": `export default "saved"` })).toEqual(["app", "saved"])
})
