/** Adding a cause of quarantine to a run, and lifting its causes. */
import type { Transaction } from "../database/Database.ts"
import type { QuarantineCause, QuarantineDetail } from "../entries.ts"
import { noteQuarantine } from "../outbox/notices.ts"
import { holdDescendants } from "../quarantine/family.ts"
import { releaseItems } from "../quarantine/heldItems.ts"
import { enterQuarantine, leaveQuarantine, wake } from "../status/index.ts"
import type { Lease, News } from "../write/changes.ts"
import { audit, lockLiveRun, type Stamp } from "./audit.ts"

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
    const run = await lockLiveRun(tx, id)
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
