/** The open, migrated database as a service. */
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import { type Prisma, PrismaClient } from "../generated/sqlite/client.ts"
import { SingleConnectionAdapter } from "./adapter.ts"
import { type Opened, openFile, openMemory, visitFile } from "./connection.ts"
import { DatabaseError } from "./DatabaseError.ts"
import { pathOf } from "./url.ts"

export { DatabaseError }
export type { PrismaClient }

/** The client of an interactive transaction. Use no other inside one: the rest wait for it to end. */
export type Transaction = Prisma.TransactionClient

/** The Prisma client, and the directory of the database file (undefined in memory). */
export class Database extends Context.Service<
  Database,
  { readonly client: PrismaClient; readonly directory: string | undefined }
>()("signalbox/Database") {}

/** The longest that a timer can wait. Transactions queue for one connection, and a long queue is no failure. */
const forever = 2 ** 31 - 1

const serve = Effect.fnUntraced(function* <E>(open: Effect.Effect<Opened, E>) {
  const { connection, directory } = yield* Effect.acquireRelease(open, (opened) => Effect.sync(opened.close))
  const client = yield* Effect.acquireRelease(
    Effect.sync(
      () =>
        new PrismaClient({
          adapter: new SingleConnectionAdapter(connection),
          errorFormat: "minimal",
          transactionOptions: { maxWait: forever, timeout: forever }
        })
    ),
    (client) => Effect.promise(() => client.$disconnect())
  )
  return { client, directory }
})

const explain = (url: string, cause: unknown) =>
  cause instanceof DatabaseError
    ? cause
    : new DatabaseError({
        code: "unavailable",
        message: `Cannot open the database ${pathOf(url)}: ${cause instanceof Error ? cause.message : String(cause)}`,
        cause
      })

/** Opens the database at a `file:` URL, creating and migrating it as needed. It stays locked until the layer closes. */
export const layerDatabase = (url: string): Layer.Layer<Database, DatabaseError> =>
  Layer.effect(Database, serve(Effect.try({ try: () => openFile(pathOf(url)), catch: (cause) => explain(url, cause) })))

/** Opens a database that exists, without its lock, so that it works beside a running engine. */
export const layerVisitedDatabase = (url: string): Layer.Layer<Database, DatabaseError> =>
  Layer.effect(
    Database,
    serve(Effect.try({ try: () => visitFile(pathOf(url)), catch: (cause) => explain(url, cause) }))
  )

/** An empty database that is thrown away when the layer closes. */
export const layerMemoryDatabase: Layer.Layer<Database> = Layer.effect(Database, serve(Effect.sync(openMemory)))
