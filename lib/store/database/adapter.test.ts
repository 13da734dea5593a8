import Sqlite from "libsql"
import { existsSync, readdirSync } from "node:fs"
import { expect, onTestFinished, test, vi } from "vitest"
import type { PrismaClient } from "./Database.ts"
import { directOf } from "./direct.ts"
import { open, scratchFile } from "./test-support/databases.ts"

const row = (name: string) => ({ data: { name, value: "" } })
const names = async (client: PrismaClient) => (await client.setting.findMany()).map((setting) => setting.name)
const pragma = async (client: PrismaClient, name: string) => {
  const [result] = await client.$queryRawUnsafe<Array<object>>(`PRAGMA ${name}`)
  return String(Object.values(result!)[0])
}
const settings = (client: PrismaClient) =>
  Promise.all(["journal_mode", "synchronous", "busy_timeout", "foreign_keys"].map((name) => pragma(client, name)))

test.each([
  ["plain", (client) => client.setting.create(row("plain")).then()],
  ["direct", (client) => directOf(client).$executeRawUnsafe(`INSERT INTO "Setting" VALUES ('plain', '')`)]
])("a %s write made during another caller's transaction survives its rollback", async (_, write) => {
  const { client } = await open()
  let plain: Promise<unknown> | undefined
  const doomed = client.$transaction(async (tx) => {
    await tx.setting.create(row("doomed"))
    plain = write(client)
    // Gives the plain write every chance to slip in.
    for (let turn = 0; turn < 20; turn++) {
      await new Promise(setImmediate)
      await tx.setting.count()
    }
    throw new Error("roll back")
  })
  await expect(doomed).rejects.toThrow("roll back")
  await plain
  expect(await names(client)).toEqual(["plain"])
})

test("the log is written ahead with full fsync, before a transaction and after it", async () => {
  const { client } = await open()
  expect(await settings(client)).toEqual(["wal", "2", "5000", "1"])
  await client.$transaction((tx) => tx.setting.create(row("a")))
  expect(await settings(client)).toEqual(["wal", "2", "5000", "1"])
})

test.skipIf(!existsSync("/dev/fd"))("transactions open no files", async () => {
  const { client } = await open()
  await client.setting.count()
  const before = readdirSync("/dev/fd").length
  for (let i = 0; i < 300; i++) await client.$transaction((tx) => tx.setting.count())
  expect(readdirSync("/dev/fd").length).toBeLessThanOrEqual(before)
})

test("a COMMIT that fails is reported, keeps nothing, and leaves the connection usable", async () => {
  const { client } = await open()
  await client.$executeRaw`CREATE TABLE Child (parent TEXT REFERENCES Setting (name) DEFERRABLE INITIALLY DEFERRED)`
  let reachedCommit = false
  const failing = client.$transaction(async (tx) => {
    await tx.setting.create(row("lost"))
    await tx.$executeRaw`INSERT INTO Child VALUES ('nobody')`
    reachedCommit = true
  })
  await expect(failing).rejects.toThrow(/foreign ?key/i)
  expect(reachedCommit).toBe(true)

  await client.setting.create(row("after"))
  await client.$transaction((tx) => tx.setting.create(row("later")))
  expect(await names(client)).toEqual(["after", "later"])
})

test("after writes that met another program's lock, later writes are really committed", async () => {
  const path = scratchFile()
  const { client } = await open(path)
  await client.$queryRaw`PRAGMA busy_timeout = 0`
  const other = new Sqlite(path)
  other.exec("BEGIN IMMEDIATE")
  await expect(client.$executeRaw`INSERT INTO Setting VALUES ('raw', '')`).rejects.toThrow(/locked|timed out/)
  await expect(client.setting.create(row("plain"))).rejects.toThrow(/locked|timed out/)
  await expect(client.$transaction((tx) => tx.setting.count())).rejects.toThrow(/locked|timed ?out/i)
  other.exec("ROLLBACK")

  await client.setting.create(row("after"))
  expect(other.prepare("SELECT name FROM Setting").all()).toEqual([{ name: "after" }])
})

test("once SQLite has rolled a transaction back by itself, the rest of it is refused", async () => {
  const { client } = await open()
  const aborted = client.$transaction(async (tx) => {
    await tx.setting.create(row("first"))
    await tx.$executeRaw`INSERT OR ROLLBACK INTO Setting VALUES ('first', '')`.catch(() => {})
    await tx.setting.create(row("second"))
  })
  await expect(aborted).rejects.toThrow(/transaction is closed/)
  expect(await names(client)).toEqual([])
})

test("transactions that queue behind one another all run, one at a time", async () => {
  const { client } = await open()
  await client.setting.create({ data: { name: "count", value: "0" } })
  const where = { name: "count" }
  const increment = () =>
    client.$transaction(async (tx) => {
      const { value } = await tx.setting.findUniqueOrThrow({ where })
      await tx.setting.update({ where, data: { value: String(Number(value) + 1) } })
    })
  await Promise.all(Array.from({ length: 200 }, increment))
  expect(await client.setting.findUnique({ where })).toMatchObject({ value: "200" })
})

test("a transaction neither expires nor gives up its place in the queue after an hour", async () => {
  const { client } = await open()
  await client.$connect()
  vi.useFakeTimers({ toFake: ["setTimeout", "clearTimeout", "Date"] })
  onTestFinished(() => void vi.useRealTimers())
  let queued: Promise<unknown> | undefined
  await client.$transaction(async (tx) => {
    queued = client.$transaction((next) => next.setting.create(row("queued")))
    while (vi.getTimerCount() < 2) await new Promise(setImmediate)
    await vi.advanceTimersByTimeAsync(3_600_000)
    await tx.setting.create(row("held"))
  })
  await queued
  expect(await names(client)).toEqual(["held", "queued"])
})

test("a query on a closed database fails", async () => {
  const { client, close } = await open()
  await client.setting.count()
  await close()
  await expect(client.setting.count()).rejects.toThrow("The database is closed.")
  await expect(client.$transaction((tx) => tx.setting.count())).rejects.toThrow("The database is closed.")
})
