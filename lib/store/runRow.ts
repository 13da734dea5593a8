/** One run's row. Every command and every follower reads it, and the query builder would triple the cost. */
import { Prisma, type Run } from "./generated/sqlite/client.ts"
import { columnList, fixed, ifPostgres, numberAt, prepared, type Sql } from "./sql/index.ts"

const select = `SELECT ${columnList(Object.keys(Prisma.RunScalarFieldEnum))} FROM "Run"`
const byNo = fixed`${select} WHERE "no" = ${numberAt(0)}`
const byId = fixed`${select} WHERE "id" = ?1${ifPostgres("::jsonb")} ->> 0`
const lock = ifPostgres(" FOR NO KEY UPDATE")

const statements = {
  no: prepared`${byNo}`,
  id: prepared`${byId}`,
  locked: prepared`${byId}${lock}`,
  lockedNo: prepared`${byNo}${lock}`
}

export const findRun = async (
  sql: Sql,
  by: keyof typeof statements,
  value: number | string
): Promise<Run | undefined> => {
  const [run] = await statements[by].query<Run>(sql, [value])
  // A database alters an id with a NUL or a lone surrogate in it, and the altered id may be another run's.
  return run && (typeof value === "number" || run.id === value)
    ? { ...run, attached: Boolean(run.attached) }
    : undefined
}
