/** Asks Prisma's schema engine, in its WebAssembly build, for the SQL that the migrations lack. */
import { bindMigrationAwareSqlAdapterFactory } from "@prisma/driver-adapter-utils"
import type { SchemaEngine } from "@prisma/schema-engine-wasm"
import * as bindings from "@prisma/schema-engine-wasm/schema_engine_bg"
import Sqlite from "libsql"
import { readdirSync, readFileSync } from "node:fs"
import { createRequire } from "node:module"
import { dirname, join } from "node:path"
import { SingleConnectionAdapter } from "../../lib/store/database/adapter.ts"
import { apply, type Migration, migrationsDirectory } from "../../lib/store/database/migrations.ts"

export interface SchemaFile {
  readonly path: string
  readonly content: string
}

/** What the package exports but does not declare. */
const glue = bindings as unknown as WebAssembly.ModuleImports & {
  __wbg_set_wasm: (exports: WebAssembly.Exports) => void
  SchemaEngine: typeof SchemaEngine
}

const engineDirectory = dirname(createRequire(import.meta.url).resolve("@prisma/schema-engine-wasm"))
const engineModule = new WebAssembly.Module(readFileSync(join(engineDirectory, "schema_engine_bg.wasm")))
glue.__wbg_set_wasm(new WebAssembly.Instance(engineModule, { "./schema_engine_bg.js": glue }).exports)

const schemaDirectory = dirname(migrationsDirectory)

export const readSchema = (): Array<SchemaFile> =>
  readdirSync(schemaDirectory)
    .filter((name) => name.endsWith(".prisma"))
    .sort()
    .map((path) => ({ path, content: readFileSync(join(schemaDirectory, path), "utf8") }))

/** The SQL that takes a database with `migrations` applied to the schema in `files`, or undefined if it is there. */
export const missingSql = async (migrations: ReadonlyArray<Migration>, files: Array<SchemaFile>) => {
  const connection = new Sqlite(":memory:")
  apply(connection, migrations)
  const engine = await glue.SchemaEngine.new(
    { datamodels: files.map(({ path, content }) => [path, content]) },
    () => {},
    bindMigrationAwareSqlAdapterFactory(new SingleConnectionAdapter(connection))
  )
  const { exitCode, stdout } = await engine.diff({
    from: { tag: "schemaDatasource", files, configDir: schemaDirectory },
    to: { tag: "schemaDatamodel", files },
    script: true,
    exitCode: true,
    filters: { externalTables: [], externalEnums: [] }
  })
  return exitCode === 0 ? undefined : (stdout ?? undefined)
}
