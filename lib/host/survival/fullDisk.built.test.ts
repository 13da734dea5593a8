import Sqlite from "libsql"
import { execFileSync, spawnSync } from "node:child_process"
import { rmSync, statSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { expect, onTestFinished, test, type TestContext } from "vitest"
import { scratch } from "../../store/database/test-support/databases.ts"
import { makeSite } from "./test-support/site.ts"

const patiently = { timeout: 60_000 }
const succeeds = (program: string, ...args: Array<string>) => spawnSync(program, args).status === 0

const emptyLog = (database: string) => {
  const connection = new Sqlite(database)
  connection.exec("PRAGMA wal_checkpoint(TRUNCATE)")
  connection.close()
  return statSync(`${database}-wal`).size === 0
}

const smallDisk = (directory: string, skip: TestContext["skip"]) => {
  const bytes = 8 * 2 ** 20
  skip(!succeeds("mount", "-t", "tmpfs", "-o", `size=${bytes}`, "tmpfs", directory), "This user cannot mount a tmpfs")
  onTestFinished(() => void execFileSync("umount", ["--lazy", directory]))
  const filler = join(directory, "filler")
  return {
    fill: () => expect(() => writeFileSync(filler, Buffer.alloc(bytes))).toThrow(/ENOSPC/),
    free: () => rmSync(filler)
  }
}

const sizeLimit = (_: string, skip: TestContext["skip"]) => {
  skip(!succeeds("prlimit", "--version"), "prlimit is not installed")
  const limit = (pid: number, bytes: string) => void execFileSync("prlimit", [`--pid=${pid}`, `--fsize=${bytes}:`])
  return { fill: (pid: number) => limit(pid, "0"), free: (pid: number) => limit(pid, "unlimited") }
}

test.for([
  ["a full disk", smallDisk],
  ["a limit on file size", sizeLimit]
] as const)(
  "%s acknowledges nothing and turns health red, and once it is gone the runs finish by themselves",
  { timeout: 300_000 },
  async ([, makeDisk], { skip }) => {
    const directory = scratch()
    const disk = makeDisk(directory, skip)
    const site = await makeSite(directory)
    const { api, child, origin, resultOf } = await site.serve()
    const health = async () => (await fetch(`${origin}/api/health`)).status
    const start = (id: string) => api.startRun({ flow: "two-steps", id, payload: { url: `${site.outside.url}/${id}` } })
    const [response] = await Promise.all([site.outside.nextRequest(), start("kept")])
    expect(await health()).toBe(200)

    // Commits would go on for as long as they fit into the room that the log has already.
    await expect.poll(() => emptyLog(join(directory, "signalbox.db")), patiently).toBe(true)
    disk.fill(child.pid)
    site.replyToAll("done")
    response.end("paid")
    // No request has failed yet, so it is the step's outcome that could not be written.
    await expect.poll(health, patiently).toBe(503)
    await expect(start("refused")).rejects.toMatchObject({ status: 503 })
    await expect(api.interrupt("kept")).rejects.toMatchObject({ status: 503 })
    expect(await api.getRun("kept")).toMatchObject({ status: "running" })
    expect([await health(), site.calls]).toEqual([503, ["/kept/first"]])

    disk.free(child.pid)
    await expect.poll(health, patiently).toBe(200)
    expect(await resultOf("kept")).toBe("done")
    expect(site.calls).toEqual(["/kept/first", "/kept/second-after-paid"])
    expect(site.query(`SELECT "id", "unknownOutcomes" FROM "Run"`)).toEqual([["kept", 0]])
    expect(site.query(`SELECT "kind" FROM "Entry" WHERE "data" ->> 'action' = 'pay' ORDER BY "seq"`).flat()).toEqual([
      "started",
      "outcome"
    ])
    expect(await resultOf((await start("refused")).id)).toBe("done")
    expect(site.query("PRAGMA integrity_check")).toEqual([["ok"]])
  }
)
