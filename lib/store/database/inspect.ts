/** Opens a database for reading alone, whatever migrations it lacks. Nothing is created, migrated or locked. */
import * as Effect from "effect/Effect"
import Sqlite from "libsql"
import { statSync } from "node:fs"
import { pathToFileURL } from "node:url"
import { PrismaClient } from "../generated/sqlite/client.ts"
import { SingleConnectionAdapter } from "./adapter.ts"
import { busyTimeout, inspect } from "./connection.ts"
import { explain } from "./Database.ts"
import { type Migration, readMigrations } from "./migrations.ts"
import { clientOptions } from "./options.ts"
import { isPostgresUrl, pathOf } from "./url.ts"

export interface Inspected {
  /** For messages. It holds no password. */
  readonly name: string
  /** There is none if Signalbox has never run there. */
  readonly client: PrismaClient | undefined
  readonly pendingMigrations: ReadonlyArray<string>
}

const names = (migrations: ReadonlyArray<Migration>) => migrations.map(({ name }) => name)

const inspectFile = (name: string) => {
  const stats = statSync(name, { throwIfNoEntry: false })
  if (stats && !stats.isFile()) throw new Error("it is not a file")
  const missing = stats && inspect(name)
  if (!missing || missing.length === readMigrations().length) return { name, client: undefined, pendingMigrations: [] }
  const connection = new Sqlite(`${pathToFileURL(name).href}?mode=ro`)
  connection.exec(busyTimeout)
  const client = new PrismaClient({ adapter: new SingleConnectionAdapter(connection), ...clientOptions })
  return { name, client, pendingMigrations: names(missing), connection }
}

const inspectServer = async (url: string): Promise<Inspected> => {
  const { client, server, missing } = await (await import("./postgres/open.ts")).openPostgres(url, "read")
  const isNew = missing.length === readMigrations("postgres").length
  return { name: server.name, client: isNew ? undefined : client, pendingMigrations: isNew ? [] : names(missing) }
}

export const inspectDatabase = (url: string) =>
  Effect.acquireRelease(
    Effect.tryPromise({
      try: async (): Promise<Inspected & { readonly connection?: Sqlite.Database }> =>
        isPostgresUrl(url) ? inspectServer(url) : inspectFile(pathOf(url)),
      catch: (cause) => explain(url, cause)
    }),
    ({ client, connection }) => Effect.promise(async () => client?.$disconnect().finally(() => connection?.close()))
  )
