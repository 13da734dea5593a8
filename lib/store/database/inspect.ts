/** Opens a database for reading alone, whatever migrations it lacks. It is neither changed nor locked. */
import * as Effect from "effect/Effect"
import Sqlite from "libsql"
import { mkdtempSync, rmSync, statSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { pathToFileURL } from "node:url"
import { PrismaClient } from "../generated/sqlite/client.ts"
import { SingleConnectionAdapter } from "./adapter.ts"
import { busyTimeout, inspect } from "./connection.ts"
import { explain } from "./Database.ts"
import { apply, type Migration, readMigrations } from "./migrations.ts"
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

/** Our queries are written for the current schema, so an older file is read through a migrated copy. */
const migratedCopy = (source: Sqlite.Database, missing: ReadonlyArray<Migration>) => {
  const directory = mkdtempSync(join(tmpdir(), "signalbox-check-"))
  const discard = () => rmSync(directory, { recursive: true, force: true })
  try {
    const path = join(directory, "copy.db")
    source.exec(`VACUUM INTO '${path.replaceAll("'", "''")}'`)
    const connection = new Sqlite(path)
    apply(connection, missing)
    return { connection, discard }
  } catch (cause) {
    discard()
    throw cause
  } finally {
    source.close()
  }
}

const inspectFile = (name: string) => {
  const stats = statSync(name, { throwIfNoEntry: false })
  if (stats && !stats.isFile()) throw new Error("it is not a file")
  const missing = stats && inspect(name)
  if (!missing || missing.length === readMigrations().length) return { name, client: undefined, pendingMigrations: [] }
  const source = new Sqlite(`${pathToFileURL(name).href}?mode=ro`)
  source.exec(busyTimeout)
  const { connection, discard } =
    missing.length > 0 ? migratedCopy(source, missing) : { connection: source, discard: undefined }
  const client = new PrismaClient({ adapter: new SingleConnectionAdapter(connection), ...clientOptions })
  const close = () => {
    connection.close()
    discard?.()
  }
  return { name, client, pendingMigrations: names(missing), close }
}

const inspectServer = async (url: string): Promise<Inspected> => {
  const { client, server, missing } = await (await import("./postgres/open.ts")).openPostgres(url, "read")
  const isNew = missing.length === readMigrations("postgres").length
  return { name: server.name, client: isNew ? undefined : client, pendingMigrations: isNew ? [] : names(missing) }
}

export const inspectDatabase = (url: string) =>
  Effect.acquireRelease(
    Effect.tryPromise({
      try: async (): Promise<Inspected & { readonly close?: () => void }> =>
        isPostgresUrl(url) ? inspectServer(url) : inspectFile(pathOf(url)),
      catch: (cause) => explain(url, cause)
    }),
    ({ client, close }) => Effect.promise(async () => client?.$disconnect().finally(close))
  )
