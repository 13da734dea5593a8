/** Reads and writes off the engine's write path. A database that fails here is a defect. */
import * as Effect from "effect/Effect"
import { Database, type Transaction } from "../database/Database.ts"
import { isPostgres } from "../database/dialect.ts"

export const query = <A>(
  run: (client: Transaction, signal: AbortSignal) => Promise<A>
): Effect.Effect<A, never, Database> => Database.use(({ client }) => Effect.promise((signal) => run(client, signal)))

/** Like `query`, in one transaction. On PostgreSQL, others commit between its statements. */
export const atomically = <A>(run: (client: Transaction) => Promise<A>): Effect.Effect<A, never, Database> =>
  Effect.uninterruptible(Database.use(({ client }) => Effect.promise(() => client.$transaction(run))))

/** Reads that all see the same moment. */
export const atOneMoment = <A>(run: (client: Transaction) => Promise<A>): Effect.Effect<A, never, Database> =>
  atomically(async (client) => {
    if (isPostgres(client)) await client.$executeRaw`SET TRANSACTION ISOLATION LEVEL REPEATABLE READ, READ ONLY`
    return run(client)
  })

/** The names of the locks that keep transactions which read and then write from overlapping. */
export type Turn = "access" | "attempts" | "index" | "retention" | "views"

/** Waits for every other transaction that has taken this turn, in any process. On SQLite, all of them take turns. */
export const takeTurn = async (tx: Transaction, turn: Turn): Promise<void> => {
  if (isPostgres(tx)) await tx.$executeRaw`SELECT pg_advisory_xact_lock(hashtext(current_schema()), hashtext(${turn}))`
}

export const inTurn = <A>(turn: Turn, run: (client: Transaction) => Promise<A>): Effect.Effect<A, never, Database> =>
  atomically((client) => takeTurn(client, turn).then(() => run(client)))

/** SQLite never yields by itself, so long work calls this between its pieces to let requests and commits in. */
export const yieldToEventLoop = (): Promise<void> => new Promise((resolve) => setImmediate(resolve))
