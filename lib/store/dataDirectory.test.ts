import * as Effect from "effect/Effect"
import { execFileSync } from "node:child_process"
import { join } from "node:path"
import { expect, test } from "vitest"
import { layerDatabase } from "./database/Database.ts"
import { scratch } from "./database/test-support/databases.ts"

const seenByGit = async (database: string) => {
  const project = scratch()
  await Effect.runPromise(Effect.provide(Effect.void, layerDatabase(`file:${join(project, database)}`)))
  const git = (...args: Array<string>) => execFileSync("git", args, { cwd: project, encoding: "utf8" })
  git("init", "--quiet")
  return git("ls-files", "--others", "--exclude-standard")
}

test("git ignores the default database in a project that has no .gitignore", async () => {
  expect(await seenByGit(".signalbox/signalbox.db")).toBe("")
})

test("a directory that the user named gets no .gitignore", async () => {
  expect(await seenByGit("data/runs.db")).toContain("data/runs.db\n")
})
