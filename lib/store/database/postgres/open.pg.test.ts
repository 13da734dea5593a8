import { expect, test } from "vitest"
import { layerDatabase, layerMemoryDatabase, layerVisitedDatabase } from "../Database.ts"
import { build, refusal } from "../test-support/databases.ts"
import { newSchemaName, onServer, scratchSchema, urlOfSchema } from "../test-support/postgres.ts"

test("both databases end up with the same tables and columns", async () => {
  const [sqlite, postgres] = [await build(layerMemoryDatabase), await build(layerDatabase(scratchSchema()))]
  const fromSqlite = await sqlite.client.$queryRawUnsafe(`
    SELECT t.name || '.' || c.name || iif(c."notnull", '', '?') AS name, c.type FROM pragma_table_list t, pragma_table_info(t.name) c
    WHERE t.type = 'table' AND t.name GLOB '*[A-Z]*' AND t.name NOT GLOB 'RunSearch*' ORDER BY 1`)
  const fromPostgres = await postgres.client.$queryRawUnsafe(`
    SELECT (table_name || '.' || column_name || CASE is_nullable WHEN 'YES' THEN '?' ELSE '' END)::text COLLATE "C" AS name,
      data_type || COALESCE(' ' || collation_name, '') AS type
    FROM information_schema.columns
    WHERE table_schema = current_schema() AND table_name ~ '[A-Z]' AND table_name !~ '^RunSearch' ORDER BY 1`)
  const types = {
    INTEGER: "bigint",
    REAL: "double precision",
    TEXT: "text C",
    BOOLEAN: "boolean",
    BLOB: "bytea",
    DATETIME: "timestamp without time zone"
  }
  expect(fromSqlite.length).toBeGreaterThan(100)
  expect(fromPostgres).toEqual(fromSqlite.map(({ name, type }) => ({ name, type: types[type] })))
})

test("numbers past 32 bits, and text with a NUL, fail no statement", async () => {
  const { client } = await build(layerDatabase(scratchSchema()))
  const no = 2 ** 40
  await client.run.create({
    data: { no, id: "big", flow: "f", status: "failed", code: "", createdAt: 1, updatedAt: 1 }
  })
  expect(await client.run.findUnique({ where: { no } })).toMatchObject({ no })
  expect(await client.$queryRaw`SELECT "no" FROM "Run"`).toEqual([{ no }])
  expect(await client.$transaction((tx) => tx.run.count({ where: { id: "big\0" } }))).toBe(0)
})

test("a commit is synchronous even if the URL says otherwise", async () => {
  const { client } = await build(layerDatabase(`${scratchSchema()}&options=-c%20synchronous_commit%3Doff`))
  expect(await client.$queryRaw`SHOW synchronous_commit`).toEqual([{ synchronous_commit: "on" }])
})

test("a schema with other tables is refused untouched", async () => {
  const schema = newSchemaName()
  await onServer(`CREATE SCHEMA ${schema}; CREATE TABLE ${schema}._prisma_migrations (migration_name text)`)
  expect(await refusal(urlOfSchema(schema))).toMatchObject({ code: "foreign" })
  expect((await onServer(`SELECT 1 FROM pg_class WHERE relnamespace = '${schema}'::regnamespace`)).rowCount).toBe(1)
})

test("a schema of a newer version is refused", async () => {
  const schema = newSchemaName()
  await build(layerDatabase(urlOfSchema(schema)))
  await onServer(
    `INSERT INTO ${schema}._prisma_migrations (id, checksum, migration_name) VALUES ('a', 'b', '9999_later')`
  )
  expect(await refusal(urlOfSchema(schema))).toMatchObject({ code: "newer" })
})

test("a visitor creates nothing", async () => {
  const schema = newSchemaName()
  await expect(build(layerVisitedDatabase(urlOfSchema(schema)))).rejects.toThrow("has never run on it")
  expect((await onServer(`SELECT to_regnamespace('${schema}') AS found`)).rows).toEqual([{ found: null }])
})

test("behind a pooler, a role without our settings is told which to set", async () => {
  const schema = newSchemaName()
  const { message } = await refusal(`${urlOfSchema(schema)}&pgbouncer=true`)
  expect(message).toContain(`ALTER ROLE CURRENT_USER SET search_path = '${schema}';`)
})

test("a role that may not create its schema is told what it needs", async () => {
  const url = Object.assign(new URL(urlOfSchema("denied")), { pathname: "/postgres" })
  expect((await refusal(url.href)).message).toMatch(/permission denied.*own or create the schema denied/)
})

test("a wrong password is named as the cause, and not repeated", async () => {
  const url = Object.assign(new URL(urlOfSchema(newSchemaName())), { password: "hunter2" })
  const error = await refusal(url.href)
  expect(error).toMatchObject({ code: "unavailable", message: expect.stringContaining("password authentication") })
  expect(JSON.stringify([error, error.message])).not.toContain("hunter2")
})
