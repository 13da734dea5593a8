/** Prisma's pg adapter, made to take and give the values that SQLite does. */
import { PrismaPg } from "@prisma/adapter-pg"
import { ColumnTypeEnum, type SqlQuery, type SqlQueryable, type SqlResultSet } from "@prisma/driver-adapter-utils"

/** PostgreSQL fails a statement, and its whole transaction, on a NUL. Values are JSON text, which has none. */
const withoutNul = (query: SqlQuery): SqlQuery => ({
  ...query,
  args: query.args.map((value) => (typeof value === "string" ? value.replaceAll("\0", "\ufffd") : value))
})

/** Every `bigint` of ours is a safe number. */
const withNumbers = (result: SqlResultSet): SqlResultSet => {
  for (const [column, type] of result.columnTypes.entries()) {
    if (type !== ColumnTypeEnum.Int64) continue
    result.columnTypes[column] = ColumnTypeEnum.Double
    for (const row of result.rows) if (row[column] !== null) row[column] = Number(row[column])
  }
  return result
}

const adapt = <Queryable extends SqlQueryable>(queryable: Queryable): Queryable => {
  const [queryRaw, executeRaw] = [queryable.queryRaw.bind(queryable), queryable.executeRaw.bind(queryable)]
  return Object.assign(queryable, {
    queryRaw: async (query: SqlQuery) => withNumbers(await queryRaw(withoutNul(query))),
    executeRaw: (query: SqlQuery) => executeRaw(withoutNul(query))
  })
}

/** Prisma reads the relations of a row all at once, and pg warns of statements that queue on one connection. */
const oneAtATime = <Queryable extends SqlQueryable>(transaction: Queryable): Queryable => {
  const queryRaw = transaction.queryRaw.bind(transaction)
  let last: Promise<unknown> = Promise.resolve()
  return Object.assign(transaction, {
    queryRaw: (query: SqlQuery) => {
      const result = last.then(() => queryRaw(query))
      last = result.catch(() => undefined)
      return result
    }
  })
}

export class PostgresAdapter extends PrismaPg {
  override async connect(): ReturnType<PrismaPg["connect"]> {
    const adapter = await super.connect()
    const begin = adapter.startTransaction.bind(adapter)
    adapter.startTransaction = async (level) => oneAtATime(adapt(await begin(level)))
    return adapt(adapter)
  }
}
