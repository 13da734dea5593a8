/** A PostgreSQL schema as an earlier version left it. */
import Sqlite from "libsql"
import pg from "pg"
import { readMigrations } from "../../database/migrations.ts"
import { addressOf } from "../../database/postgres/address.ts"
import { migrate } from "../../database/postgres/migrate.ts"
import { newSchemaName, urlOfSchema } from "../../database/test-support/postgres.ts"
import { fill } from "../copy.ts"

/** Gives the URL of a schema with the migrations up to `last`, and the rows of a SQLite file of that version. */
export const schemaAsOf = async (last: string, sqliteFile: string) => {
  const url = urlOfSchema(newSchemaName())
  const address = addressOf(url)
  const [source, target] = [new Sqlite(sqliteFile), new pg.Client(address.config)]
  await target.connect()
  try {
    const applied = readMigrations("postgres").filter(({ name }) => name <= last)
    await migrate(target, applied, address)
    await fill(source, target, address.name, () => undefined)
    await target.query("COMMIT")
    return url
  } finally {
    source.close()
    await target.end()
  }
}
