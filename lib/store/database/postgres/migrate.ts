/** Brings a schema up to the committed migrations. Any number of processes may try at once. */
import { randomUUID } from "node:crypto"
import type { ClientBase } from "pg"
import { DatabaseError } from "../DatabaseError.ts"
import { checksum, lacking, type Migration } from "../migrations.ts"
import { type Address, settingsFor } from "./address.ts"

const createRecord = `CREATE TABLE IF NOT EXISTS "_prisma_migrations" (
  "id" VARCHAR(36) PRIMARY KEY NOT NULL,
  "checksum" VARCHAR(64) NOT NULL,
  "finished_at" TIMESTAMPTZ,
  "migration_name" VARCHAR(255) NOT NULL,
  "logs" TEXT,
  "rolled_back_at" TIMESTAMPTZ,
  "started_at" TIMESTAMPTZ NOT NULL DEFAULT now(),
  "applied_steps_count" INTEGER NOT NULL DEFAULT 0
);
COMMENT ON TABLE "_prisma_migrations" IS 'signalbox'`

const addRecord = `INSERT INTO "_prisma_migrations" (id, checksum, migration_name, finished_at, applied_steps_count)
  VALUES ($1, $2, $3, now(), 1)`

const describeSchema = `SELECT count(DISTINCT n.oid) > 0 AS "exists", count(c.oid) > 0 AS "isUsed",
    COALESCE(bool_or(c.relname = '_prisma_migrations' AND obj_description(c.oid, 'pg_class') = 'signalbox'), FALSE) AS "isOurs"
  FROM pg_namespace n LEFT JOIN pg_class c ON c.relnamespace = n.oid WHERE n.nspname = $1`

/** Throws unless the connection has our settings. Without its search path, our SQL would reach the user's tables. */
export const checkSettings = async (connection: ClientBase, { schema, name }: Address): Promise<void> => {
  const wanted = Object.entries({ server_encoding: "UTF8", ...settingsFor(schema) })
  const { rows } = await connection.query<{ value: string }>(
    "SELECT current_setting(name) AS value FROM unnest($1::text[]) WITH ORDINALITY s (name, position) ORDER BY position",
    [wanted.map(([setting]) => setting)]
  )
  const wrong = wanted.filter(([, value], position) => rows[position]!.value !== value)
  if (wrong.length === 0) return
  const mend = wrong.map(([setting, value]) => `ALTER ROLE CURRENT_USER SET ${setting} = '${value}';`).join(" ")
  const message =
    wrong[0]![0] === "server_encoding"
      ? `The database ${name} has the encoding ${rows[0]!.value}, which cannot hold all text. Use a UTF8 database.`
      : `Connections to ${name} do not keep Signalbox's settings. Behind a pooler, give Signalbox a role of its own, run this as that role, and then have the pooler connect anew: ${mend}`
  throw new DatabaseError({ code: "unsupported", message })
}

/** The migrations that the schema lacks. It only reads, and throws if this version must not use the schema. */
export const pending = async (connection: ClientBase, migrations: ReadonlyArray<Migration>, address: Address) => {
  const { rows } = await connection.query<Record<"exists" | "isUsed" | "isOurs", boolean>>(describeSchema, [
    address.schema
  ])
  const { exists, isUsed, isOurs } = rows[0]!
  if (!isUsed) return { exists, missing: migrations }
  if (!isOurs) {
    throw new DatabaseError({
      code: "foreign",
      message: `The database ${address.name} has tables that are not Signalbox's, and was left as it is. Name another schema with ?schema=NAME.`
    })
  }
  const applied = await connection.query({
    text: `SELECT migration_name, checksum FROM "${address.schema}"."_prisma_migrations"`,
    rowMode: "array"
  })
  return { exists, missing: lacking(applied.rows, migrations, address.name) }
}

/** Takes turns with every other process that runs this on the schema, and commits all that `use` does or nothing. */
export const exclusively = async <A>(connection: ClientBase, schema: string, use: () => Promise<A>): Promise<A> => {
  await connection.query("BEGIN")
  try {
    await connection.query("SELECT pg_advisory_xact_lock(hashtext('signalbox/migrate'), hashtext($1))", [schema])
    const result = await use()
    await connection.query("COMMIT")
    return result
  } catch (error) {
    await connection.query("ROLLBACK").catch(() => undefined)
    throw error
  }
}

export const migrate = (connection: ClientBase, migrations: ReadonlyArray<Migration>, address: Address) =>
  exclusively(connection, address.schema, async () => {
    const { exists, missing } = await pending(connection, migrations, address)
    if (missing.length === 0) return
    // Even IF NOT EXISTS needs the right to create schemas, which a role that was given one need not have.
    if (!exists) await connection.query(`CREATE SCHEMA "${address.schema}"`)
    await connection.query(`SET LOCAL search_path = "${address.schema}"; ${createRecord}`)
    for (const migration of missing) {
      await connection.query(migration.sql)
      await connection.query(addRecord, [randomUUID(), checksum(migration), migration.name])
    }
  })
