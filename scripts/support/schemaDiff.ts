/** Asks Prisma's schema engine, in its WebAssembly build, for the SQL between two schemas. */
import { PrismaLibSql } from "@prisma/adapter-libsql"
import { bindMigrationAwareSqlAdapterFactory } from "@prisma/driver-adapter-utils"
import type { DiffTarget, SchemaEngine } from "@prisma/schema-engine-wasm"
import * as bindings from "@prisma/schema-engine-wasm/schema_engine_bg"
import { existsSync, readdirSync, readFileSync } from "node:fs"
import { createRequire } from "node:module"
import { dirname, join } from "node:path"
import { migrationsDirectory } from "../../lib/store/database/migrations.ts"

/** What the package exports but does not declare. */
const glue = bindings as unknown as WebAssembly.ModuleImports & {
  __wbg_set_wasm: (exports: WebAssembly.Exports) => void
  SchemaEngine: typeof SchemaEngine
}

const engineDirectory = dirname(createRequire(import.meta.url).resolve("@prisma/schema-engine-wasm"))
const engineModule = new WebAssembly.Module(readFileSync(join(engineDirectory, "schema_engine_bg.wasm")))
glue.__wbg_set_wasm(new WebAssembly.Instance(engineModule, { "./schema_engine_bg.js": glue }).exports)

const schemaDirectory = dirname(migrationsDirectory)

/** The schema's files as one text. */
export const readSchema = (): string =>
  readdirSync(schemaDirectory)
    .filter((name) => name.endsWith(".prisma"))
    .sort()
    .map((name) => readFileSync(join(schemaDirectory, name), "utf8"))
    .join("\n")

/** Where a migration keeps the schema that it led to, since this build of the engine cannot read a database. */
export const snapshotPath = (migration: string) => join(migrationsDirectory, migration, "schema.snapshot")

/** The part of a migration that was written by hand, if it has one. */
export const extraSql = (migration: string): ReadonlyArray<string> =>
  [join(migrationsDirectory, migration, "extra.sql")].filter(existsSync).map((path) => readFileSync(path, "utf8"))

const target = (schema: string | undefined): DiffTarget =>
  schema === undefined
    ? { tag: "empty" }
    : { tag: "schemaDatamodel", files: [{ path: "schema.prisma", content: schema }] }

/** The SQL that leads from one schema (or from nothing) to another, or undefined if they make the same tables. */
export const diff = async (from: string | undefined, to: string): Promise<string | undefined> => {
  const engine = await glue.SchemaEngine.new(
    { datamodels: [["schema.prisma", to]] },
    () => {},
    bindMigrationAwareSqlAdapterFactory(new PrismaLibSql({ url: ":memory:" }))
  )
  const { exitCode, stdout } = await engine.diff({
    from: target(from),
    to: target(to),
    script: true,
    exitCode: true,
    filters: { externalTables: [], externalEnums: [] }
  })
  return exitCode === 0 ? undefined : (stdout ?? undefined)
}
