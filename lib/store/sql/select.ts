/** Runs statements that are put together for each call. */
import { isPostgres } from "../database/dialect.ts"
import type { Prisma } from "../generated/sqlite/client.ts"
import { jsonList, jsonRows } from "./dialects.ts"
import { formFor, type Fragment, raw, sql } from "./fragments.ts"

type Client = Pick<Prisma.TransactionClient, "$queryRaw" | "$executeRaw">

const formOf = (client: Client, statement: Fragment) => formFor(isPostgres(client) ? "postgres" : "sqlite", statement)

/** Gives the count of the rows that it changed. */
export const execute = (client: Client, statement: Fragment): Promise<number> =>
  client.$executeRaw(formOf(client, statement))

/** A statement's rows as the driver gives them, which suits few rows and large values. */
export const select = <Row>(client: Client, statement: Fragment): Promise<Array<Row>> =>
  client.$queryRaw<Array<Row>>(formOf(client, statement))

/** Runs a statement whose one value is JSON or a number. */
export const selectJson = async <A>(client: Client, value: Fragment): Promise<A> => {
  const [row] = await select<{ json: string }>(client, sql`SELECT CAST(${value} AS TEXT) AS "json"`)
  return JSON.parse(row!.json) as A
}

/** The named columns of a statement's rows. They come as one JSON text, at a fraction of the driver's cost a row. */
export const selectRows = <Row>(client: Client, columns: ReadonlyArray<keyof Row & string>, statement: Fragment) =>
  selectJson<Array<Row>>(client, jsonRows(columns, statement))

export const selectColumn = <Value>(client: Client, column: string, statement: Fragment) =>
  selectJson<Array<Value>>(client, jsonList(raw(`"${column}"`), statement))
