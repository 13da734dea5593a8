/** The open, migrated database as a service. */
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import { type Prisma, PrismaClient } from "../generated/sqlite/client.ts"
import { SingleConnectionAdapter } from "./adapter.ts"
import { type Opened, openFile, openMemory, visitFile } from "./connection.ts"
import { DatabaseError } from "./DatabaseError.ts"
import { makeDirect, withDirect } from "./direct.ts"
import { clientOptions } from "./options.ts"
import type { Address } from "./postgres/address.ts"
import type { Purpose } from "./postgres/open.ts"
import type { StartGuard } from "./restore/RestoreGuard.ts"
import { isPostgresUrl, pathOf } from "./url.ts"

export { DatabaseError }
export type { PrismaClient }

/** The client of an interactive transaction. Use no other inside one: the rest wait for it to end. */
export type Transaction = Prisma.TransactionClient

export class Database extends Context.Service<
  Database,
  {
    readonly client: PrismaClient
    /** The directory of a SQLite file. */
    readonly directory: string | undefined
    /** Where a PostgreSQL database is. Other processes may be using it too. */
    readonly server?: Address | undefined
    /** An engine calls it before it does anything else. A database in memory cannot be restored, and has none. */
    readonly startGuard?: StartGuard | undefined
  }
>()("signalbox/Database") {}

const serve = Effect.fnUntraced(function* <E>(open: Effect.Effect<Opened, E>) {
  const { connection, directory, startGuard } = yield* Effect.acquireRelease(open, (opened) =>
    Effect.sync(opened.close)
  )
  const adapter = new SingleConnectionAdapter(connection)
  const direct = makeDirect(yield* Effect.promise(() => adapter.connect()), (query) => adapter.executeIfFree(query))
  const client = yield* Effect.acquireRelease(
    Effect.sync(() => withDirect(new PrismaClient({ adapter, ...clientOptions }), direct)),
    (client) => Effect.promise(() => client.$disconnect())
  )
  return { client, directory, startGuard }
})

export const explain = (url: string, cause: unknown) =>
  cause instanceof DatabaseError
    ? cause
    : new DatabaseError({
        code: "unavailable",
        message: `Cannot open the database ${pathOf(url)}: ${cause instanceof Error ? cause.message : String(cause)}`,
        cause
      })

const connect = (url: string, purpose: Purpose) =>
  Effect.acquireRelease(
    Effect.tryPromise({
      try: async () => (await import("./postgres/open.ts")).openPostgres(url, purpose),
      catch: (error) => error as DatabaseError
    }),
    ({ close }) => Effect.promise(close)
  )

const layerFor = (url: string, purpose: Purpose, open: (path: string) => Opened) =>
  Layer.effect(
    Database,
    isPostgresUrl(url)
      ? connect(url, purpose)
      : serve(Effect.try({ try: () => open(pathOf(url)), catch: (cause) => explain(url, cause) }))
  )

/** Opens a database, creating and migrating it as needed. A SQLite file stays locked until the layer closes. */
export const layerDatabase = (url: string): Layer.Layer<Database, DatabaseError> => layerFor(url, "serve", openFile)

/** Opens a database that exists, without its lock, so that it works beside a running engine. */
export const layerVisitedDatabase = (url: string): Layer.Layer<Database, DatabaseError> =>
  layerFor(url, "visit", visitFile)

/** An empty database that is thrown away when the layer closes. */
export const layerMemoryDatabase: Layer.Layer<Database> = Layer.effect(Database, serve(Effect.sync(openMemory)))
