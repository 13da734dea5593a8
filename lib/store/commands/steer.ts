/** Cancelling, quarantining and resuming a run. */
import type { Transaction } from "../database/Database.ts"
import { type QuarantineCause, type QuarantineDetail, waitReasons } from "../entries.ts"
import { noteQuarantine } from "../outbox/notices.ts"
import { holdDescendants, releaseDescendants } from "../quarantine/family.ts"
import { releaseItems } from "../quarantine/heldItems.ts"
import { liftedAlone } from "../quarantine/liftedAlone.ts"
import { enterQuarantine, leaveQuarantine, wake } from "../status/index.ts"
import { requestCancel } from "../write/cancel.ts"
import type { Lease, News } from "../write/changes.ts"
import { completeWaits } from "../write/completeWaits.ts"
import { audit, openRun, type Stamp } from "./audit.ts"

export const cancel = (id: string, stamp: Stamp) => async (tx: Transaction, news: News) => {
  const run = await openRun(tx, id)
  if (typeof run === "string") return run
  await requestCancel(tx, [run.no], "every", stamp.at, news)
  await audit(tx, stamp, "cancel", id)
  return { runNo: run.no }
}

export const addQuarantineCause = async (
  tx: Transaction,
  runNo: number,
  cause: QuarantineCause,
  detail: QuarantineDetail,
  { at, actor, reason }: Stamp,
  news: News
): Promise<void> => {
  await noteQuarantine(tx, runNo, { cause, by: actor, reason }, at, news)
  const row = { detail: JSON.stringify(detail), at, actor }
  await tx.quarantine.upsert({
    where: { runNo_cause: { runNo, cause } },
    create: { runNo, cause, ...row },
    update: row
  })
  await enterQuarantine(tx, [runNo], at, news)
}

export const quarantine =
  (id: string, stamp: Stamp & { readonly reason: string }) => async (tx: Transaction, news: News) => {
    const run = await openRun(tx, id)
    if (typeof run === "string") return run
    if (await tx.quarantine.count({ where: { runNo: run.no, cause: "operator" } })) return "already_quarantined"
    await addQuarantineCause(tx, run.no, "operator", { message: stamp.reason }, stamp, news)
    await holdDescendants(tx, run.no, stamp.at, news)
    await audit(tx, stamp, "quarantine", id)
    return undefined
  }

/** A driver quarantines its own run, unless that has been cancelled or has another driver. */
export const quarantineOwn =
  (lease: Lease, cause: QuarantineCause, detail: QuarantineDetail, at: number) =>
  async (tx: Transaction, news: News) => {
    const where = { no: lease.runNo, epoch: lease.epoch, owner: { not: null }, cancelRequestedAt: null }
    if (await tx.run.count({ where })) await addQuarantineCause(tx, lease.runNo, cause, detail, { at }, news)
  }

/** Clears a run's own causes of quarantine, and takes it out unless an ancestor holds it. */
export const liftOwnCauses = async (tx: Transaction, run: { no: number }, at: number, news: News) => {
  await tx.quarantine.deleteMany({ where: { runNo: run.no, cause: { not: "ancestor" } } })
  await tx.run.update({ where: { no: run.no }, data: { crashes: 0 } })
  if (await tx.quarantine.count({ where: { runNo: run.no } })) return wake(tx, [run.no], at, news)
  await leaveQuarantine(tx, [run.no], at, news)
  await releaseItems(tx, [run.no], news)
}

/** A `delegated` resume only drives a parked run again. Any other is consent to retry a failure or leave quarantine. */
export const resume = (id: string, delegated: boolean, stamp: Stamp) => async (tx: Transaction, news: News) => {
  const run = await openRun(tx, id)
  if (typeof run === "string") return run
  if (run.status === "quarantined") {
    if (delegated) return "run_quarantined"
    const causes = new Set((await tx.quarantine.findMany({ where: { runNo: run.no } })).map(({ cause }) => cause))
    if (causes.has("outcome_unknown")) return "outcome_unknown"
    if (causes.has("ancestor") && causes.size === 1) return "held_by_ancestor"
    const alone = liftedAlone(causes)
    if (causes.has("operator") && alone?.remains !== "operator") await releaseDescendants(tx, run, stamp.at, news)
    if (alone) {
      await tx.quarantine.delete({ where: { runNo_cause: { runNo: run.no, cause: alone.lifted } } })
      await audit(tx, stamp, "resume", id)
      news.changed.add(run.no)
      return undefined
    }
    await liftOwnCauses(tx, run, stamp.at, news)
  } else if (run.status !== "suspended" && stamp.actor !== undefined) {
    return "run_not_parked"
  }
  if (!delegated) {
    const consents = await tx.wait.findMany({
      where: { runNo: run.no, round: run.round, name: { startsWith: "Consent/" } },
      select: { id: true }
    })
    await completeWaits(
      tx,
      "id",
      consents.map((wait) => wait.id),
      { at: stamp.at, by: stamp.actor },
      news
    )
  }
  await wake(tx, [run.no], stamp.at, news)
  await audit(tx, stamp, "resume", id)
  return undefined
}

/** Wakes every run that is parked for want of a flow, an action or a worker. */
export const wakeUnregistered = (at: number) => async (tx: Transaction, news: News) => {
  const waits = await tx.wait.findMany({
    where: { state: "open", reason: { in: [waitReasons.notRegistered, waitReasons.noWorker] } },
    select: { runNo: true }
  })
  await wake(
    tx,
    waits.map(({ runNo }) => runNo),
    at,
    news
  )
}
