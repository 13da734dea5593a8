/** What every command of a person's shares: its time, its audit row, and the run that it names. */
import type { Transaction } from "../database/Database.ts"
import { hasEnded, type Json } from "../entries.ts"
import { lockRuns } from "../write/locks.ts"

/** When a command is given, and by whom. A program's own commands have no actor, and are not audited. */
export interface Stamp {
  readonly at: number
  readonly actor?: string | undefined
  readonly reason?: string | undefined
}

export const audit = async (
  tx: Transaction,
  stamp: Stamp,
  action: string,
  runId: string | null,
  detail?: Json
): Promise<void> => {
  const { at, actor, reason } = stamp
  if (actor === undefined) return
  await tx.audit.create({ data: { at, actor, action, runId, reason, detail: detail ? JSON.stringify(detail) : null } })
}

/** The run of this id, which no other process can change until the transaction ends. */
export const lockRun = async (tx: Transaction, id: string) => {
  await lockRuns(tx, "runId", [id])
  const run = await tx.run.findUnique({ where: { id } })
  // The driver cuts text at a NUL and mends what is not well formed, which must not reach another run.
  return run?.id === id ? run : undefined
}

/** The same, or why the run takes no more commands. */
export const openRun = async (tx: Transaction, id: string) => {
  const run = await lockRun(tx, id)
  if (!run) return "run_not_found"
  if (hasEnded(run.status)) return "run_ended"
  return run.cancelRequestedAt === null ? run : "run_cancelling"
}
