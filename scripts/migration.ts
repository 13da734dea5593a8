/**
 * Writes the migration that the schema calls for, and regenerates the client.
 *
 *   npm run migration -- NAME      adds a migration
 *   npm run migration -- --reset   rewrites the newest one, which must not have been released
 *
 * SQL that a Prisma schema cannot express goes in the migration's extra.sql, which --reset appends to it.
 */
import { mkdirSync, readFileSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { parseArgs } from "node:util"
import { migrationsDirectory, readMigrations } from "../lib/store/database/migrations.ts"
import { run } from "./support/run.js"
import { diff, extraSql, readSchema, snapshotPath } from "./support/schemaDiff.ts"

const { values, positionals } = parseArgs({ options: { reset: { type: "boolean" } }, allowPositionals: true })
const [label = ""] = positionals
if (values.reset ? label !== "" : !/^[a-z0-9_]+$/.test(label)) {
  console.error("Give either a name in snake_case or --reset, as in: npm run migration -- add_schedules")
  process.exit(1)
}

const migrations = readMigrations()
const rewritten = values.reset ? migrations.pop() : undefined
const name = rewritten?.name ?? `${String(migrations.length + 1).padStart(4, "0")}_${label || "initial"}`
const previous = migrations.at(-1)
const schema = readSchema()
const sql = await diff(previous && readFileSync(snapshotPath(previous.name), "utf8"), schema)

if (sql === undefined) {
  console.log(`The migrations before ${name} already match the schema.`)
} else {
  mkdirSync(join(migrationsDirectory, name), { recursive: true })
  writeFileSync(join(migrationsDirectory, name, "migration.sql"), [`${sql.trimEnd()}\n`, ...extraSql(name)].join("\n"))
  writeFileSync(snapshotPath(name), schema.replace(/^\s*\/\/.*\n/gm, ""))
  console.log(`Wrote the migration ${name}.`)
}
run(process.execPath, ["scripts/generate.js"])
