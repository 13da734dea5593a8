import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import { mkdirSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { expect, test } from "vitest"
import { scratch } from "../store/database/test-support/databases.ts"
import { buildFlows, loadFlowsFile } from "./flowsFile.ts"
import { badFlows } from "./test-support/badFlows.ts"

const loadAndBuild = (path: string) =>
  Effect.scoped(
    Effect.gen(function* () {
      return yield* buildFlows(yield* loadFlowsFile(path), yield* Layer.makeMemoMap, yield* Effect.scope)
    })
  )

test.each(badFlows)("a flows file that %s is refused with its name and the cause", async (_, source, words) => {
  const path = join(scratch(), "bad.ts")
  if (source !== undefined) writeFileSync(path, source)
  const { message } = await Effect.runPromise(Effect.flip(loadAndBuild(path)))
  for (const expected of [`The flows file ${path} `, ...words]) expect(message).toContain(expected)
  expect(message).not.toContain("node_modules")
})

test("a directory is not a flows file", async () => {
  expect((await Effect.runPromise(Effect.flip(loadAndBuild(scratch())))).message).toContain("is not a file")
})

test("a flows file gets the host's effect, even with another installed beside it", async () => {
  const project = scratch()
  mkdirSync(join(project, "node_modules/effect"), { recursive: true })
  writeFileSync(join(project, "node_modules/effect/index.js"), `throw new Error("a second copy")`)
  writeFileSync(
    join(project, "flows.ts"),
    `import { Context, Layer } from "effect"
    import * as Effect from "effect/Effect"
    import { HttpClient } from "effect/http"
    export default Layer.succeed(Context.Service("seen"), [Layer.succeed, Effect.gen, typeof HttpClient.get])`
  )
  const services = await Effect.runPromise(loadAndBuild(join(project, "flows.ts")))
  expect(Context.getUnsafe(services, Context.Service("seen"))).toEqual([Layer.succeed, Effect.gen, "function"])
})
