/** One run's row. Every command and every follower reads it, and the query builder would triple the cost. */
import { Prisma, type Run } from "./generated/sqlite/client.ts"
import { type Dialect, query, type Sql, statement } from "./write/sql.ts"

const columns = Object.keys(Prisma.RunScalarFieldEnum).map((column) => `"${column}"`)

const select = (condition: string) => `SELECT ${columns.join(", ")} FROM "Run" WHERE ${condition}`
const byId = ({ ifShared }: Dialect) => select(`"id" = ?1${ifShared("::jsonb")} ->> 0`)

const statements = {
  no: statement(({ number }) => select(`"no" = ${number(0)}`)),
  id: statement(byId),
  locked: statement((dialect) => byId(dialect) + dialect.ifShared(" FOR NO KEY UPDATE")),
  lockedNo: statement(({ number, ifShared }) => select(`"no" = ${number(0)}`) + ifShared(" FOR NO KEY UPDATE"))
}

export const findRun = async (
  sql: Sql,
  by: keyof typeof statements,
  value: number | string
): Promise<Run | undefined> => {
  const [run] = await query<Run>(sql, statements[by], [value])
  // A database cuts text at a NUL or mends what is not well formed, which must not reach another run.
  return run && (typeof value === "number" || run.id === value)
    ? { ...run, attached: Boolean(run.attached) }
    : undefined
}
