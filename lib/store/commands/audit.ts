/** What every command of a person's shares: its time, its audit row, and the run that it names. */
import { hasEnded, type Json } from "../entries.ts"
import { findRun } from "../runRow.ts"
import { columnList, given, prepared, type Sql } from "../sql/index.ts"

/** When a command is given, and by whom. A program's own commands have no actor, and are not audited. */
export interface Stamp {
  readonly at: number
  readonly actor?: string | undefined
  readonly reason?: string | undefined
}

const columns = ["at", "actor", "action", "runId", "reason", "detail"] as const
const quoted = columnList(columns)
const auditStatement = prepared`${given(...columns)} INSERT INTO "Audit" (${quoted}) SELECT ${quoted} FROM given ORDER BY place`

export const auditAll = (sql: Sql, rows: ReadonlyArray<Partial<Record<(typeof columns)[number], unknown>>>) =>
  auditStatement.query(
    sql,
    rows.map((row) => columns.map((column) => row[column]))
  )

export const audit = async (
  sql: Sql,
  stamp: Stamp,
  action: string,
  runId: string | null,
  detail?: Json
): Promise<void> => {
  if (stamp.actor !== undefined)
    await auditAll(sql, [{ ...stamp, action, runId, detail: detail ? JSON.stringify(detail) : null }])
}

/** The run of this id, which no other process can change until the transaction ends. */
export const lockRun = (sql: Sql, id: string) => findRun(sql, "locked", id)

/** The same, or why the run takes no more commands. */
export const lockLiveRun = async (tx: Sql, id: string) => {
  const run = await lockRun(tx, id)
  if (!run) return "run_not_found"
  if (hasEnded(run.status)) return "run_ended"
  return run.cancelRequestedAt === null ? run : "run_cancelling"
}
