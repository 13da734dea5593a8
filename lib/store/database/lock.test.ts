import Sqlite from "libsql"
import { spawn } from "node:child_process"
import { once } from "node:events"
import { symlinkSync } from "node:fs"
import { join } from "node:path"
import { expect, onTestFinished, test } from "vitest"
import { open, refusal, scratch, scratchFile } from "./test-support/databases.ts"

const spawnHolder = (path: string) => {
  const script = join(import.meta.dirname, "test-support/holder.ts")
  const child = spawn(process.execPath, ["--import", "jiti/register", script, `file:${path}`])
  onTestFinished(() => void child.kill("SIGKILL"))
  return child
}

test("a second open in the same process is refused, and the first keeps out other processes still", async () => {
  const path = scratchFile()
  const { client } = await open(path)
  expect(await refusal(`file:${path}`)).toMatchObject({ code: "in_use", message: expect.stringContaining(path) })

  const other = spawnHolder(path)
  const [errors, [code]] = await Promise.all([other.stderr.toArray(), once(other, "exit")])
  expect(errors.join("")).toContain("is in use by another Signalbox engine")
  expect(code).toBe(1)
  expect(await client.setting.count()).toBe(0)
})

test("a link to the file or to its directory leads to the same lock", async () => {
  const [home, elsewhere] = [scratch(), scratch()]
  symlinkSync(join(home, "test.db"), join(elsewhere, "link.db"))
  symlinkSync(home, join(elsewhere, "directory"))
  const { directory } = await open(join(elsewhere, "link.db"))
  expect(directory).toBe(home)
  expect(await refusal(`file:${home}/test.db`)).toMatchObject({ code: "in_use" })
  expect(await refusal(`file:${elsewhere}/directory/test.db`)).toMatchObject({ code: "in_use" })
})

test("another process's lock lets readers in, and dies with it", async () => {
  const path = scratchFile()
  const holder = spawnHolder(path)
  await once(holder.stdout, "data")
  expect(await refusal(`file:${path}`)).toMatchObject({ code: "in_use" })

  const reader = new Sqlite(`file:${path}?mode=ro`)
  expect(reader.prepare("SELECT value FROM Setting").all()).toEqual([{ value: "was here" }])
  reader.close()

  holder.kill("SIGKILL")
  await once(holder, "exit")
  const { client } = await open(path)
  expect(await client.setting.findMany()).toEqual([{ name: "holder", value: "was here" }])
})
