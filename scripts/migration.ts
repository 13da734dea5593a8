/**
 * Derives the PostgreSQL schema from the SQLite one, writes the migration that each calls for, and regenerates the
 * clients.
 *
 *   npm run migration -- NAME      adds a migration
 *   npm run migration -- --reset   rewrites the newest of each, which must not have been released
 *
 * SQL that a Prisma schema cannot express goes in the migration's extra.sql, which --reset appends to it.
 */
import { mkdirSync, readFileSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { parseArgs } from "node:util"
import { migrationsDirectory, readMigrations } from "../lib/store/database/migrations.ts"
import { run } from "./support/run.js"
import {
  diff,
  extraSql,
  forPostgres,
  readSchema,
  schemaDirectory,
  snapshotPath,
  withoutComments
} from "./support/schemaDiff.ts"

const { values, positionals } = parseArgs({ options: { reset: { type: "boolean" } }, allowPositionals: true })
const [label = ""] = positionals
if (values.reset ? label !== "" : !/^[a-z0-9_]+$/.test(label)) {
  console.error("Give either a name in snake_case or --reset, as in: npm run migration -- add_schedules")
  process.exit(1)
}

mkdirSync(migrationsDirectory("postgres"), { recursive: true })
writeFileSync(join(schemaDirectory("postgres"), "schema.prisma"), forPostgres(readSchema()))

for (const provider of ["sqlite", "postgres"] as const) {
  const migrations = readMigrations(provider)
  const rewritten = values.reset ? migrations.pop() : undefined
  const name = rewritten?.name ?? `${String(migrations.length + 1).padStart(4, "0")}_${label || "initial"}`
  const previous = migrations.at(-1)
  const schema = readSchema(provider)
  const sql = await diff(previous && readFileSync(snapshotPath(previous.name, provider), "utf8"), schema)
  if (sql === undefined) {
    console.log(`The ${provider} migrations before ${name} already match the schema.`)
    continue
  }
  const directory = join(migrationsDirectory(provider), name)
  mkdirSync(directory, { recursive: true })
  writeFileSync(join(directory, "migration.sql"), [`${sql.trimEnd()}\n`, ...extraSql(name, provider)].join("\n"))
  writeFileSync(snapshotPath(name, provider), withoutComments(schema))
  console.log(`Wrote the ${provider} migration ${name}.`)
}
run(process.execPath, ["scripts/generate.js"])
