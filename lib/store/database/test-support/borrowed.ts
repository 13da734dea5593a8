/** Databases that one test after another uses. A new client and its first queries cost more than most tests. */
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as Scope from "effect/Scope"
import { onTestFinished } from "vitest"
import { Database, layerDatabase, layerMemoryDatabase, type PrismaClient } from "../Database.ts"
import { directOf } from "../direct.ts"
import { emptying, newSchemaName, onPostgres, urlOfSchema } from "./postgres.ts"

const tables = `SELECT name FROM pragma_table_list WHERE type = 'table' AND (name GLOB '*[A-Z]*' OR name = 'sqlite_sequence')`

const emptySqlite = (client: PrismaClient) =>
  directOf(client)!.transaction(async (sql) => {
    await sql.$executeRawUnsafe(`INSERT INTO "RunSearch" ("RunSearch") VALUES ('delete-all')`)
    for (const { name } of await sql.$queryRawUnsafe<Array<{ name: string }>>(tables)) {
      await sql.$executeRawUnsafe(`DELETE FROM "${name}"`)
    }
  })

const open = async () => {
  const layer = onPostgres ? layerDatabase(urlOfSchema(newSchemaName())) : layerMemoryDatabase
  // It stays open until the process ends.
  return Context.get(await Effect.runPromise(Layer.buildWithScope(layer, Scope.makeUnsafe())), Database)
}

const unused: Array<Database["Service"]> = []

/** An empty database, which is this test's until it ends: in memory, or a schema when the suite runs on PostgreSQL. */
export const borrowDatabase = (): Layer.Layer<Database> => {
  const borrowed = Promise.resolve(unused.pop() ?? open())
  // Hooks run last first, so whatever the test starts on it has stopped by then.
  onTestFinished(async () => {
    const database = await borrowed
    const { client, server } = database
    await (server ? client.$executeRawUnsafe(emptying(server.schema)) : emptySqlite(client))
    unused.push(database)
  })
  return Layer.effect(
    Database,
    Effect.promise(() => borrowed)
  )
}
