/**
 * Raw statements, sent straight to Prisma's driver adapter. On the way to it, Prisma's client costs more than most of
 * ours take to run, and a transaction there more than two of them.
 */
import { type ArgType, ColumnTypeEnum, type SqlDriverAdapter, type SqlQueryable } from "@prisma/driver-adapter-utils"
import type { Prisma } from "../generated/sqlite/client.ts"
import { markPostgres } from "./dialect.ts"
import type { Query } from "./Statements.ts"

/** A client, a transaction, or a direct way to either. */
export type Sql = Pick<Prisma.TransactionClient, "$queryRawUnsafe" | "$executeRawUnsafe">

export interface Direct extends Sql {
  readonly transaction: <A>(use: (sql: Sql) => Promise<A>) => Promise<A>
}

/** A quicker way for a lone statement, which may decline. */
type ExecuteNow = (query: Query) => number | undefined

const anyType: ArgType = { scalarType: "unknown", arity: "scalar" }

const queryOf = (sql: string, args: Array<unknown> = []) => ({ sql, args, argTypes: args.map(() => anyType) })

const over = (queryable: SqlQueryable, executeNow?: ExecuteNow): Sql => {
  const sql = {
    $executeRawUnsafe: async (text: string, ...args: Array<unknown>) =>
      executeNow?.({ sql: text, args }) ?? (await queryable.executeRaw(queryOf(text, args))),
    $queryRawUnsafe: async (text: string, ...args: Array<unknown>) => {
      const { columnNames, columnTypes, rows } = await queryable.queryRaw(queryOf(text, args))
      return rows.map((values) => {
        const row: Record<string, unknown> = {}
        for (let column = 0; column < values.length; column++) {
          const isJson = columnTypes[column] === ColumnTypeEnum.Json && values[column] !== null
          row[columnNames[column]!] = isJson ? JSON.parse(values[column] as string) : values[column]
        }
        return row
      })
    }
  } as Sql
  return queryable.provider === "postgres" ? markPostgres(sql) : sql
}

export const makeDirect = (adapter: SqlDriverAdapter, executeNow?: ExecuteNow): Direct =>
  Object.assign(over(adapter, executeNow), {
    transaction: async <A>(use: (sql: Sql) => Promise<A>) => {
      const tx = await adapter.startTransaction()
      // One adapter ends a transaction by itself, and the other only gives its connection back.
      const end = (word: string) => (tx.options.usePhantomQuery ? undefined : tx.executeRaw(queryOf(word)))
      let result: A
      try {
        result = await use(over(tx))
        await end("COMMIT")
      } catch (error) {
        await end("ROLLBACK")?.catch(() => undefined)
        await tx.rollback()
        throw error
      }
      await tx.commit()
      return result
    }
  })

const directs = new WeakMap<object, Direct>()

export const withDirect = <Client extends object>(client: Client, direct: Direct): Client => {
  directs.set(client, direct)
  return client
}

/** Only a client has one. A transaction of the client's must keep its statements to itself. */
export const directOf = (client: object): Direct | undefined => directs.get(client)
