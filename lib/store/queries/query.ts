import * as Effect from "effect/Effect"
import { Database, type Transaction } from "../database/Database.ts"
import { Prisma } from "../generated/sqlite/client.ts"

/** A read or write off the engine's write path. A database that fails here is a defect. */
export const query = <A>(
  run: (client: Transaction, signal: AbortSignal) => Promise<A>
): Effect.Effect<A, never, Database> => Database.use(({ client }) => Effect.promise((signal) => run(client, signal)))

/** Like `query`, in one transaction. */
export const atomically = <A>(run: (client: Transaction) => Promise<A>): Effect.Effect<A, never, Database> =>
  Effect.uninterruptible(Database.use(({ client }) => Effect.promise(() => client.$transaction(run))))

/** SQLite never yields by itself, so long work calls this between its pieces to let requests and commits in. */
export const breathe = (): Promise<void> => new Promise((resolve) => setImmediate(resolve))

export type Sql = Prisma.Sql
export const { sql, raw, join, empty } = Prisma

/** The driver binds every number as a float, which LIMIT and the text index do not take. */
export const integer = (value: number): Sql => sql`CAST(${value} AS INTEGER)`

/** A table whose `value` column holds these values, sent as one parameter. */
export const each = (values: ReadonlyArray<unknown>): Sql => sql`json_each(${JSON.stringify(values)})`

/** Runs a statement whose one value is JSON text. */
export const selectJson = async <A>(client: Transaction, value: Sql): Promise<A> => {
  const [row] = await client.$queryRaw<[{ json: string }]>`SELECT ${value} AS json`
  return JSON.parse(row.json) as A
}

/** The named columns of a statement's rows. They come as one JSON text, at a fraction of the driver's cost a row. */
export const selectRows = <Row>(client: Transaction, columns: ReadonlyArray<keyof Row & string>, statement: Sql) => {
  const fields = raw(columns.map((column) => `'${column}', "${column}"`).join(", "))
  return selectJson<Array<Row>>(client, sql`(SELECT json_group_array(json_object(${fields})) FROM (${statement}))`)
}

/** A GLOB pattern for text that holds `part` in either case. LIKE knows the cases of ASCII alone. */
export const containing = (part: string): string => {
  const anyCase = (character: string) => {
    const cases = [character, character.toLowerCase(), character.toUpperCase()]
    const forms = new Set(cases.filter((form) => form.length === character.length))
    return forms.size > 1 || "*?[".includes(character) ? `[${[...forms].join("")}]` : character
  }
  return `*${part.replaceAll("\0", "\ufffd").replaceAll(/./gsu, anyCase)}*`
}
