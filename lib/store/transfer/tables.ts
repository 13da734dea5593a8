/** What a copy takes. It asks the databases themselves, so that no table or column can be forgotten. */
import type Sqlite from "libsql"
import type { ClientBase } from "pg"
import { derivedTables } from "../listing/intake.ts"
import { watermarkSetting } from "../listing/watermark.ts"
import { rowsOf } from "./source.ts"

export interface Table {
  readonly name: string
  readonly columns: ReadonlyArray<{ readonly name: string; readonly type: string; readonly sequence: string | null }>
  /** The `FROM` and `WHERE` that give its rows in SQLite. */
  readonly source: string
}

/** Each after those that it refers to. A search index's virtual and shadow tables are not of the type `table`. */
export const tableNames = (source: Sqlite.Database): ReadonlyArray<string> => {
  const ordered = new Set<string>()
  const add = (name: string) => {
    const referred = rowsOf<[string]>(source, `SELECT "table" FROM pragma_foreign_key_list(?)`, name).flat()
    for (const other of referred) if (other !== name) add(other)
    ordered.add(name)
  }
  const tables = `SELECT name FROM pragma_table_list WHERE schema = 'main' AND type = 'table'
    AND name NOT GLOB 'sqlite_*' AND name <> '_prisma_migrations' ORDER BY name`
  for (const [name] of rowsOf<[string]>(source, tables)) add(name)
  return [...ordered]
}

/** `DatabaseFile` is about the source's own file. The first console on the target builds the others again. */
export const isLeftBehind = (name: string): boolean => name === "DatabaseFile" || derivedTables.includes(name)

export const describeTable = async (source: Sqlite.Database, target: ClientBase, name: string): Promise<Table> => {
  const { rows } = await target.query<Table["columns"][number]>(
    `SELECT attname AS name, format_type(atttypid, atttypmod) AS type,
        pg_get_serial_sequence(attrelid::regclass::text, attname) AS sequence
      FROM pg_attribute WHERE attrelid = to_regclass(quote_ident($1)) AND attnum > 0 AND NOT attisdropped`,
    [name]
  )
  const columns = rowsOf<[string]>(source, "SELECT name FROM pragma_table_info(?)", name).map(([column]) => {
    const match = rows.find((row) => row.name === column)
    if (match) return match
    throw new Error(`The source has ${name}.${column}, which is not Signalbox's, and the target has no place for it.`)
  })
  const where = name === "Setting" ? ` WHERE "name" <> '${watermarkSetting}'` : ""
  return { name, columns, source: `FROM "${name}"${where}` }
}
