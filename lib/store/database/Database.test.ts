import Sqlite from "libsql"
import { copyFileSync, existsSync, readFileSync, statSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { pathToFileURL } from "node:url"
import { expect, test } from "vitest"
import { layerDatabase, layerMemoryDatabase } from "./Database.ts"
import { build, open, refusal, scratch, scratchFile } from "./test-support/databases.ts"

const data = { name: "colour", value: "green" }

const expectRefusedUntouched = async (path: string, code: string) => {
  const contents = () => [path, `${path}-wal`].map((file) => (existsSync(file) ? readFileSync(file, "hex") : ""))
  const before = contents()
  expect(await refusal(`file:${path}`)).toMatchObject({ code, message: expect.stringContaining(path) })
  expect(contents()).toEqual(before)
}

/** A database as a killed process leaves it, with `sql` still in its log. */
const killedAfter = async (sql: string) => {
  const [live, copy] = [scratchFile(), scratchFile()]
  const { client } = await open(live)
  await client.$executeRawUnsafe(sql)
  for (const suffix of ["", "-wal"]) copyFileSync(live + suffix, copy + suffix)
  return copy
}

test("the directory and the files are created for the user alone", async () => {
  const home = join(scratch(), "a/b")
  const { directory } = await open(join(home, "test.db"))
  expect(directory).toBe(home)
  expect(statSync(home).mode & 0o777).toBe(0o700)
  for (const name of ["test.db", "test.db-wal"]) expect(statSync(join(home, name)).mode & 0o777).toBe(0o600)
})

test("the first commits do not make the log longer, and a kill loses none of them", async () => {
  const [path, copy] = [scratchFile(), scratchFile()]
  const { client } = await open(path)
  const { size } = statSync(`${path}-wal`)
  for (let n = 0; n < 200; n++) await client.setting.create({ data: { name: `n${n}`, value: "" } })
  expect(statSync(`${path}-wal`).size).toBe(size)
  for (const suffix of ["", "-wal"]) copyFileSync(path + suffix, copy + suffix)
  expect(await (await open(copy)).client.setting.count({ where: { value: "" } })).toBe(200)
})

test("a closed database opens again, and its main file alone holds everything", async () => {
  const [path, copy] = [scratchFile(), scratchFile()]
  const first = await open(path)
  await first.client.setting.create({ data })
  await first.close()
  copyFileSync(path, copy)
  for (const file of [path, copy])
    expect(await (await open(file)).client.setting.findMany({ where: { name: data.name } })).toEqual([data])
})

test("a path with spaces, percent signs and accents is one file in both forms of URL", async () => {
  const path = join(scratch(), "é 100%25 #1.db")
  const first = await open(path)
  await first.client.setting.create({ data })
  await first.close()
  expect(existsSync(path)).toBe(true)
  const { client } = await build(layerDatabase(pathToFileURL(path).href))
  expect(await client.setting.findMany()).toEqual([data])
})

test("databases in memory share nothing", async () => {
  const [one, other] = [await build(layerMemoryDatabase), await build(layerMemoryDatabase)]
  await one.client.$transaction((tx) => tx.setting.create({ data }))
  expect([await one.client.setting.count(), await other.client.setting.count()]).toEqual([1, 0])
  expect(one.directory).toBeUndefined()
})

test.each([
  ["postgres://me:secret#1@localhost/db", "invalid_url", "percent-encoded"],
  ["postgres://me:secret/1@localhost/db", "invalid_url", "percent-encoded"],
  ["postgres:me:secret", "invalid_url", "must look like"],
  ["postgresql://me:secret@localhost/db?schema=public", "invalid_url", "one of its own"],
  ["postgresql://me:secret@localhost/db?schema=a;b", "invalid_url", "lower-case letters"],
  ["postgresql://me:secret@localhost/db?connection_limit=many", "invalid_url", "connection_limit"],
  ["mysql://me:secret@localhost/db", "invalid_url", "must start with file:"],
  ["", "invalid_url", "must start with file:"],
  ["file:", "invalid_url", "names no file"],
  ["file::memory:", "invalid_url", "must name a file"],
  ["file:a.db?mode=memory", "invalid_url", "takes no parameters"],
  ["file://data/a.db", "invalid_url", "is not a local path"]
])("the URL %j is refused without being repeated", async (url, code, words) => {
  const error = await refusal(url)
  expect(error).toMatchObject({ code, message: expect.stringContaining(words) })
  expect(error.message).not.toContain("secret")
})

test("a directory is refused by name", async () => {
  const path = scratch()
  expect(await refusal(`file:${path}`)).toMatchObject({ message: `Cannot open the database ${path}: it is not a file` })
})

test.each(["x", "Dear diary,\n".repeat(100)])("a file of text is refused untouched (%#)", async (text) => {
  const path = scratchFile()
  writeFileSync(path, text)
  await expectRefusedUntouched(path, "foreign")
})

test("another program's Prisma database is refused untouched", async () => {
  const path = scratchFile()
  const theirs = new Sqlite(path)
  theirs.exec("CREATE TABLE _prisma_migrations (migration_name, checksum); CREATE TABLE Customer (name)")
  theirs.close()
  await expectRefusedUntouched(path, "foreign")
})

test("a database from a newer version is refused untouched, and stays unlocked", async () => {
  const path = await killedAfter(
    "INSERT INTO _prisma_migrations (id, checksum, migration_name) VALUES ('x', 'x', '9999_future')"
  )
  await expectRefusedUntouched(path, "newer")
  await expectRefusedUntouched(path, "newer")
})

test("a database whose migration had other contents is refused untouched", async () => {
  await expectRefusedUntouched(await killedAfter("UPDATE _prisma_migrations SET checksum = 'other'"), "diverged")
})
