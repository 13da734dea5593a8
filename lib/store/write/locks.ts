/**
 * On PostgreSQL, whatever changes a run or its waits first locks the run's row, so that the statements after that see
 * all that was committed before. SQLite has one writer, and needs none of this.
 */
import { isPostgres } from "../database/dialect.ts"
import { fixed, type Fixed, type Fragment, isAmong, listed, prepared, type Sql, unindexed } from "../sql/index.ts"

/** Always in the order of their numbers, so that two such statements never wait for each other. */
export const locking = (condition: Fixed, columns: Fixed = `"no"`): Fragment =>
  fixed`SELECT ${columns} FROM "Run" WHERE ${condition} ORDER BY "no" FOR NO KEY UPDATE`

const ofWaits = (column: string) =>
  prepared`${locking(
    fixed`"no" ${isAmong(fixed`SELECT "runNo" FROM "Wait" WHERE "${column}" ${isAmong(listed)} AND ${unindexed}"state" = 'open'`)}`
  )}`

const statements = {
  id: ofWaits("id"),
  childNo: ofWaits("childNo")
}

/** Locks the runs of the open waits with one of these `id`s or `childNo`s. */
export const lockRuns = async (sql: Sql, by: keyof typeof statements, values: ReadonlyArray<number>) => {
  if (isPostgres(sql)) await statements[by].query(sql, values)
}

/** Admissions share this lock. A run that does not exist has no row to lock, so whoever relies on that takes it alone. */
export const admissionsKey = "hashtext('signalbox/admissions'), hashtext(current_schema())"

export const holdAdmissions = async (sql: Sql): Promise<void> => {
  if (isPostgres(sql)) await sql.$queryRawUnsafe(`SELECT pg_advisory_xact_lock(${admissionsKey})::text`)
}
