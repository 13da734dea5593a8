import * as Effect from "effect/Effect"
import { Database, type Transaction } from "../database/Database.ts"

/** A read or write off the engine's write path. A database that fails here is a defect. */
export const query = <A>(run: (client: Transaction) => Promise<A>): Effect.Effect<A, never, Database> =>
  Database.use(({ client }) => Effect.promise(() => run(client)))

/** Like `query`, in one transaction. */
export const atomically = <A>(run: (client: Transaction) => Promise<A>): Effect.Effect<A, never, Database> =>
  Database.use(({ client }) => Effect.promise(() => client.$transaction(run)))
