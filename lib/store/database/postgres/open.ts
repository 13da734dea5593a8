/** Opens a PostgreSQL schema. This module and its driver are loaded only for a `postgres:` URL. */
import pg from "pg"
import { PrismaClient as PostgresClient } from "../../generated/postgres/client.ts"
import type { PrismaClient } from "../Database.ts"
import { DatabaseError } from "../DatabaseError.ts"
import { markPostgres } from "../dialect.ts"
import { makeDirect, withDirect } from "../direct.ts"
import { readMigrations } from "../migrations.ts"
import { clientOptions } from "../options.ts"
import { guardConnections } from "../restore/PostgresGuard.ts"
import { PostgresAdapter } from "./adapter.ts"
import { type Address, addressOf } from "./address.ts"
import { checkSettings, migrate, pending } from "./migrate.ts"
import { watched } from "./watched.ts"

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

/** What to do about the errors that a first start is likely to meet, by their SQLSTATE. */
const adviceOn = (cause: unknown, { schema }: Address): string => {
  const { code = "", message = "" } = cause as Partial<pg.DatabaseError>
  if (code === "08P01" && message.includes("startup parameter"))
    return ". Behind a pooler, add pgbouncer=true to the URL."
  return ["3F000", "42501"].includes(code)
    ? `. Its role must be able to connect, and to own or create the schema ${schema}.`
    : ""
}

const mostPrepared = 400

/**
 * The engine's statements each go from a few given rows to others by an index, and are planned once a connection. A
 * plan that was made while the tables were small must not read them whole.
 */
const byIndex = ["seqscan", "bitmapscan", "hashjoin", "mergejoin"].map((way) => `-c enable_${way}=off`).join(" ")

/** Connections of their own, so that a commit never queues behind the console's reads. */
const openForEngines = ({ schema, isPooled }: Address, config: pg.PoolConfig, options: string) => {
  const pool = watched({ ...config, max: 4, idleTimeoutMillis: 0 })
  if (isPooled) return new PostgresAdapter(pool, { schema }).connect()
  const names = new Map<string, string>()
  // pg-boss writes the size of a batch into its statements, which are therefore many.
  const nameOf = ({ sql }: { readonly sql: string }) => {
    if (!names.has(sql) && names.size < mostPrepared) names.set(sql, `s${names.size}`)
    return names.get(sql) ?? ""
  }
  const planned = { ...pool, options: `${options} ${byIndex} -c plan_cache_mode=force_generic_plan` }
  return new PostgresAdapter(planned, { schema, statementNameGenerator: nameOf }).connect()
}

export const openPostgres = async (url: string, purpose: Purpose) => {
  const address = addressOf(url)
  const missing = await prepare(address, purpose).catch((cause: unknown) => {
    if (cause instanceof DatabaseError) throw cause
    const message = `Cannot open the database ${address.name}: ${describe(cause)}${adviceOn(cause, address)}`
    throw new DatabaseError({ code: "unavailable", message })
  })
  // A pooler takes no settings at the start of a connection.
  const isReadOnly = purpose === "read" && !address.isPooled
  const options = address.config.options + (isReadOnly ? " -c default_transaction_read_only=on" : "")
  const { onConnect, startGuard } = guardConnections(address)
  const config = { ...address.config, onConnect }
  const adapter = new PostgresAdapter(watched({ ...config, options }), { schema: address.schema })
  // The two clients are generated from one schema, and differ only in options that nothing here uses.
  const client = markPostgres(new PostgresClient({ adapter, ...clientOptions })) as unknown as PrismaClient
  const engines = await openForEngines(address, config, options)
  withDirect(client, makeDirect(engines))
  const close = () => Promise.all([client.$disconnect(), engines.dispose()])
  return { client, directory: undefined, server: address, missing, startGuard, close }
}
