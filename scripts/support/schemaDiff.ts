/** Asks Prisma's schema engine, in its WebAssembly build, for the SQL between two schemas. */
import { PrismaLibSql } from "@prisma/adapter-libsql"
import { bindMigrationAwareSqlAdapterFactory } from "@prisma/driver-adapter-utils"
import type { DiffTarget, SchemaEngine } from "@prisma/schema-engine-wasm"
import * as bindings from "@prisma/schema-engine-wasm/schema_engine_bg"
import { existsSync, readdirSync, readFileSync } from "node:fs"
import { createRequire } from "node:module"
import { dirname, join } from "node:path"
import { migrationsDirectory, type Provider } from "../../lib/store/database/migrations.ts"

/** What the package exports but does not declare. */
const glue = bindings as unknown as WebAssembly.ModuleImports & {
  __wbg_set_wasm: (exports: WebAssembly.Exports) => void
  SchemaEngine: typeof SchemaEngine
}

const engineDirectory = dirname(createRequire(import.meta.url).resolve("@prisma/schema-engine-wasm"))
const engineModule = new WebAssembly.Module(readFileSync(join(engineDirectory, "schema_engine_bg.wasm")))
glue.__wbg_set_wasm(new WebAssembly.Instance(engineModule, { "./schema_engine_bg.js": glue }).exports)

export const schemaDirectory = (provider: Provider) => dirname(migrationsDirectory(provider))

/** The schema's files as one text. */
export const readSchema = (provider: Provider = "sqlite"): string =>
  readdirSync(schemaDirectory(provider))
    .filter((name) => name.endsWith(".prisma"))
    .sort()
    .map((name) => readFileSync(join(schemaDirectory(provider), name), "utf8"))
    .join("\n")

export const withoutComments = (schema: string) => schema.replace(/^\s*\/\/.*\n/gm, "")

/** The PostgreSQL schema that goes with a SQLite one. Names in an index's condition need quotes to keep their case. */
export const forPostgres = (schema: string): string =>
  `// Written by \`npm run migration\` from prisma/sqlite. Change that instead.\n\n${withoutComments(schema)}`
    .replace('provider = "sqlite"', 'provider = "postgresql"')
    .replace("generated/sqlite", "generated/postgres")
    .replaceAll(/raw\(".*"\)/g, (condition) => condition.replaceAll(/(?<!\\"|')\b[a-z]+[A-Z]\w*/g, '\\"$&\\"'))

/** Where a migration keeps the schema that it led to, since this build of the engine cannot read a database. */
export const snapshotPath = (migration: string, provider: Provider = "sqlite") =>
  join(migrationsDirectory(provider), migration, "schema.snapshot")

/** The part of a migration that was written by hand, if it has one. */
export const extraSql = (migration: string, provider: Provider = "sqlite"): ReadonlyArray<string> =>
  [join(migrationsDirectory(provider), migration, "extra.sql")]
    .filter(existsSync)
    .map((path) => readFileSync(path, "utf8"))

/** SQLite's integers have 64 bits and its text sorts by bytes. PostgreSQL's must too, and needs no `public` schema. */
const likeSqlite = (sql: string) =>
  sql
    .replace(/-- CreateSchema\n.*\n\n/, "")
    .replaceAll(/(?<=" +|TYPE )(INTEGER|SERIAL|TEXT)\b(?!\[)/g, (type) =>
      type === "TEXT" ? 'TEXT COLLATE "C"' : type === "SERIAL" ? "BIGSERIAL" : "BIGINT"
    )

/** Comparing two schemas asks nothing of a database, but the engine wants an adapter that names its kind. */
const noServer = Object.assign(new PrismaLibSql({ url: ":memory:" }), { provider: "postgres" as const })

const target = (schema: string | undefined): DiffTarget =>
  schema === undefined
    ? { tag: "empty" }
    : { tag: "schemaDatamodel", files: [{ path: "schema.prisma", content: schema }] }

/** The SQL that leads from one schema (or from nothing) to another, or undefined if they make the same tables. */
export const diff = async (from: string | undefined, to: string): Promise<string | undefined> => {
  const isPostgres = to.includes('provider = "postgresql"')
  const engine = await glue.SchemaEngine.new(
    { datamodels: [["schema.prisma", to]] },
    () => {},
    bindMigrationAwareSqlAdapterFactory(isPostgres ? noServer : new PrismaLibSql({ url: ":memory:" }))
  )
  const { exitCode, stdout } = await engine.diff({
    from: target(from),
    to: target(to),
    script: true,
    exitCode: true,
    filters: { externalTables: [], externalEnums: [] }
  })
  if (exitCode === 0 || !stdout) return undefined
  return isPostgres ? likeSqlite(stdout) : stdout
}
