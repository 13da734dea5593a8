/** Ending a backoff or a timer before it is due. */
import type { Transaction } from "../database/Database.ts"
import { waitReasons } from "../entries.ts"
import type { Wait } from "../generated/sqlite/client.ts"
import { parseWaitDetail } from "../records.ts"
import type { News } from "../write/changes.ts"
import { completeWaits } from "../write/completeWaits.ts"
import { audit, lockLiveRun, type Stamp } from "./audit.ts"
import { type Expected, hasMoved } from "./state.ts"

export type EarlyEnd = "retry_now" | "wake_now"

/** These clocks bound something else: ending one would time a question out, or fail the run. */
const isLimit = /^DurableClock\/system\/(human-task|deadline)\//

/** The command that ends this wait early, if one does. A clock that nothing awaits yet is no timer. */
export const earlyEndOf = ({ name, reason }: Pick<Wait, "name" | "reason">): EarlyEnd | undefined => {
  if (name.startsWith("Retry/") && reason === waitReasons.retry) return "retry_now"
  return name.startsWith("DurableClock/") && reason !== null && !isLimit.test(name) ? "wake_now" : undefined
}

/** The wait, or why it cannot be ended early. */
export const findWaitToEndEarly = async (
  tx: Pick<Transaction, "wait">,
  run: { readonly no: number; readonly status: string },
  waitId: number,
  command?: EarlyEnd
) => {
  const wait = await tx.wait.findUnique({ where: { id: waitId } })
  if (wait?.runNo !== run.no) return "wait_not_found"
  if (wait.state !== "open") return "wait_over"
  const fitting = earlyEndOf(wait)
  if (fitting === undefined || fitting !== (command ?? fitting))
    return command === "retry_now" ? "not_a_backoff" : "not_a_timer"
  return run.status === "quarantined" ? "run_quarantined" : wait
}

export const completeWaitEarly =
  (command: EarlyEnd, runId: string, waitId: number, stamp: Stamp, expected?: Expected) =>
  async (tx: Transaction, news: News) => {
    const run = await lockLiveRun(tx, runId)
    if (typeof run === "string") return run
    const wait = await findWaitToEndEarly(tx, run, waitId, command)
    if (typeof wait === "string") return wait
    if (await hasMoved(tx, run, expected)) return "run_moved"
    await completeWaits(tx, "id", [waitId], { at: stamp.at, by: stamp.actor }, news)
    const { node, subject: action, attempt } = parseWaitDetail(wait.detail)
    const detail = {
      wait: waitId,
      dueAt: wait.dueAt,
      ...(node && { node }),
      ...(action && attempt && { action, attempt })
    }
    await audit(tx, stamp, command, runId, detail)
    return undefined
  }
