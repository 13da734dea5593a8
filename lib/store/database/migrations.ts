/** Brings a database up to the committed migrations, and keeps the record that Prisma's own tools keep. */
import type Sqlite from "libsql"
import { createHash, randomUUID } from "node:crypto"
import { readdirSync, readFileSync } from "node:fs"
import { join } from "node:path"
import { fileURLToPath } from "node:url"
import { DatabaseError } from "./DatabaseError.ts"

export interface Migration {
  readonly name: string
  readonly sql: string
}

export type Provider = "sqlite" | "postgres"

export const migrationsDirectory = (provider: Provider): string =>
  fileURLToPath(new URL(`../../../prisma/${provider}/migrations`, import.meta.url))

/** "SBOX", in the field of SQLite's header that says whose file it is. */
const applicationId = 0x53424f58

const createRecord = `CREATE TABLE IF NOT EXISTS "_prisma_migrations" (
  "id" TEXT PRIMARY KEY NOT NULL,
  "checksum" TEXT NOT NULL,
  "finished_at" DATETIME,
  "migration_name" TEXT NOT NULL,
  "logs" TEXT,
  "rolled_back_at" DATETIME,
  "started_at" DATETIME NOT NULL DEFAULT current_timestamp,
  "applied_steps_count" INTEGER UNSIGNED NOT NULL DEFAULT 0
)`

const addRecord = `INSERT INTO "_prisma_migrations" (id, checksum, migration_name, finished_at, applied_steps_count)
  VALUES (?, ?, ?, current_timestamp, 1)`

export const checksum = (migration: Migration): string => createHash("sha256").update(migration.sql).digest("hex")

const rows = (connection: Sqlite.Database, sql: string) => connection.prepare(sql).raw().all() as Array<Array<unknown>>

/** The migrations of this version, oldest first. */
export const readMigrations = (provider: Provider = "sqlite"): Array<Migration> =>
  readdirSync(migrationsDirectory(provider), { withFileTypes: true })
    .filter((entry) => entry.isDirectory())
    .map((entry) => entry.name)
    .sort()
    .map((name) => ({ name, sql: readFileSync(join(migrationsDirectory(provider), name, "migration.sql"), "utf8") }))

/** The migrations that are not among the `applied` names and checksums. Throws if those are not this version's. */
export const lacking = (
  applied: ReadonlyArray<ReadonlyArray<unknown>>,
  migrations: ReadonlyArray<Migration>,
  path: string
): ReadonlyArray<Migration> => {
  for (const [name, appliedChecksum] of applied) {
    const known = migrations.find((migration) => migration.name === name)
    if (known === undefined) {
      throw new DatabaseError({
        code: "newer",
        message: `The database ${path} was written by a newer version of Signalbox (it has the migration ${JSON.stringify(name)}), and was left as it is. Upgrade Signalbox to open it.`
      })
    }
    if (checksum(known) !== appliedChecksum) {
      throw new DatabaseError({
        code: "diverged",
        message: `The database ${path} was written by a build of Signalbox with a different migration ${known.name}, and was left as it is. Open it with that build, or use a new database.`
      })
    }
  }
  return migrations.filter((migration) => !applied.some(([name]) => name === migration.name))
}

/** The refusal of a file that belongs to something else. */
export const foreign = (path: string): DatabaseError =>
  new DatabaseError({
    code: "foreign",
    message: `${path} is not a Signalbox database, and was left as it is. Give Signalbox a file of its own.`
  })

/** The migrations that the database lacks. It only reads, and throws if this version must not use the database. */
export const pending = (
  connection: Sqlite.Database,
  migrations: ReadonlyArray<Migration>,
  path: string
): ReadonlyArray<Migration> => {
  const owner = rows(connection, "PRAGMA application_id")[0]?.[0]
  if (owner === 0 && rows(connection, "SELECT 1 FROM sqlite_schema LIMIT 1").length === 0) return migrations
  if (owner !== applicationId) throw foreign(path)

  return lacking(rows(connection, `SELECT migration_name, checksum FROM "_prisma_migrations"`), migrations, path)
}

/** Applies all of `migrations` or none. */
export const apply = (connection: Sqlite.Database, migrations: ReadonlyArray<Migration>): void => {
  if (migrations.length === 0) return
  // Prisma alters a table by copying it and dropping the old one, which would cascade. Inside a transaction, its own
  // PRAGMA against that has no effect.
  connection.exec("PRAGMA foreign_keys = OFF; BEGIN IMMEDIATE")
  try {
    connection.exec(`PRAGMA application_id = ${applicationId}; ${createRecord}`)
    for (const migration of migrations) {
      connection.exec(migration.sql)
      connection.prepare(addRecord).run([randomUUID(), checksum(migration), migration.name])
    }
    if (rows(connection, "PRAGMA foreign_key_check").length > 0) throw new Error("a migration broke a foreign key")
    connection.exec("COMMIT")
  } finally {
    if (connection.inTransaction) connection.exec("ROLLBACK")
    connection.exec("PRAGMA foreign_keys = ON")
  }
}
