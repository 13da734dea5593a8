import { execFile } from "node:child_process"
import { join } from "node:path"
import { promisify } from "node:util"
import { expect, test } from "vitest"
import { scratchFile } from "../../store/database/test-support/databases.ts"

test("a workspace is restored, and a queue's item kept, after kill -9", { timeout: 120_000 }, async () => {
  const program = ["--import", "jiti/register", join(import.meta.dirname, "test-support/killed.ts")]
  const database = `file:${scratchFile()}`
  const run = (victim: string) => promisify(execFile)(process.execPath, [...program, database, victim])
  await expect(run("step")).rejects.toMatchObject({ signal: "SIGKILL" })
  await expect(run("worker")).rejects.toMatchObject({ signal: "SIGKILL" })
  expect((await run("nobody")).stdout).toBe("ONCE\n")
})
