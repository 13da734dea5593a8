/** Opens a PostgreSQL schema. This module and its driver are loaded only for a `postgres:` URL. */
import pg from "pg"
import { PrismaClient as PostgresClient } from "../../generated/postgres/client.ts"
import type { PrismaClient } from "../Database.ts"
import { DatabaseError } from "../DatabaseError.ts"
import { markPostgres } from "../dialect.ts"
import { readMigrations } from "../migrations.ts"
import { clientOptions } from "../options.ts"
import { PostgresAdapter } from "./adapter.ts"
import { type Address, addressOf } from "./address.ts"
import { checkSettings, migrate, pending } from "./migrate.ts"

/** A visitor changes no tables, and so needs them to be up to date. A reader takes them as they are. */
export type Purpose = "serve" | "visit" | "read"

const prepare = async (address: Address, purpose: Purpose) => {
  const connection = new pg.Client(address.config)
  // A connection that breaks also fails the statement in hand, which is reported.
  connection.on("error", () => undefined)
  try {
    await connection.connect()
    await checkSettings(connection, address)
    const migrations = readMigrations("postgres")
    if (purpose === "serve") await migrate(connection, migrations, address)
    const { missing } = await pending(connection, migrations, address)
    if (purpose !== "visit") return missing
    if (missing.length === migrations.length) throw new Error("Signalbox has never run on it")
    if (missing.length > 0) throw new Error("it is not up to date. Start Signalbox on it first.")
    return missing
  } finally {
    await connection.end()
  }
}

/** A host with several addresses fails with one error for each, and no message of its own. */
const describe = (cause: unknown): string =>
  cause instanceof AggregateError ? describe(cause.errors[0]) : cause instanceof Error ? cause.message : String(cause)

export const openPostgres = async (url: string, purpose: Purpose) => {
  const address = addressOf(url)
  const missing = await prepare(address, purpose).catch((cause: unknown) => {
    if (cause instanceof DatabaseError) throw cause
    const message = `Cannot open the database ${address.name}: ${describe(cause)}`
    throw new DatabaseError({ code: "unavailable", message })
  })
  // A pooler takes no settings at the start of a connection.
  const isReadOnly = purpose === "read" && !address.isPooled
  const options = address.config.options + (isReadOnly ? " -c default_transaction_read_only=on" : "")
  const adapter = new PostgresAdapter({ ...address.config, options }, { schema: address.schema })
  // The two clients are generated from one schema, and differ only in options that nothing here uses.
  const client = markPostgres(new PostgresClient({ adapter, ...clientOptions })) as unknown as PrismaClient
  return { client, directory: undefined, server: address, missing }
}
