import Sqlite from "libsql"
import { readFileSync } from "node:fs"
import { expect, test } from "vitest"
import { apply, type Migration, readMigrations } from "../../lib/store/database/migrations.ts"
import { diff, extraSql, forPostgres, readSchema, snapshotPath } from "./schemaDiff.ts"

const describeTables = [
  `SELECT t.name, c.name, c.type, c."notnull", c.dflt_value, c.pk
    FROM sqlite_schema t, pragma_table_info(t.name) c WHERE t.type = 'table' ORDER BY 1, 2`,
  `SELECT t.name, k."from", k."table", k."to", k.on_update, k.on_delete
    FROM sqlite_schema t, pragma_foreign_key_list(t.name) k WHERE t.type = 'table' ORDER BY 1, 2`,
  `SELECT name, sql FROM sqlite_schema WHERE type = 'index' AND sql IS NOT NULL ORDER BY 1`
]

const tablesAfter = (migrations: ReadonlyArray<Migration>) => {
  const connection = new Sqlite(":memory:")
  apply(connection, migrations)
  return describeTables.map((sql) => connection.prepare(sql).raw().all())
}

const extras = readMigrations().flatMap(({ name }) => extraSql(name))
const tablesOf = async (schema: string) =>
  tablesAfter([{ name: "whole", sql: [await diff(undefined, schema), ...extras].join("\n") }])

test("the migrations build exactly the schema (if not, run `npm run migration`)", async () => {
  expect(tablesAfter(readMigrations())).toEqual(await tablesOf(readSchema()))
})

test("the newest migration's snapshot is the schema", async () => {
  const snapshot = readFileSync(snapshotPath(readMigrations().at(-1)!.name), "utf8")
  expect(await diff(snapshot, readSchema())).toBeUndefined()
})

test("a changed schema drifts from the migrations until its diff is added to them", async () => {
  const changed = readSchema().replace("model Setting {", 'model Setting {\n  note String @default("")')
  expect(tablesAfter(readMigrations())).not.toEqual(await tablesOf(changed))
  const next = { name: "next", sql: (await diff(readSchema(), changed))! }
  expect(tablesAfter([...readMigrations(), next])).toEqual(await tablesOf(changed))
})

test("the PostgreSQL schema and its newest migration follow from the SQLite schema (if not, run `npm run migration`)", async () => {
  const derived = forPostgres(readSchema())
  expect(readSchema("postgres")).toBe(derived)
  const [newest, previous] = readMigrations("postgres").toReversed()
  const from = previous && readFileSync(snapshotPath(previous.name, "postgres"), "utf8")
  const sql = [`${(await diff(from, derived)).trimEnd()}\n`, ...extraSql(newest.name, "postgres")].join("\n")
  expect(newest.sql).toBe(sql)
})
