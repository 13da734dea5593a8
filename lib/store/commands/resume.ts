/** Resuming a run that is parked or in quarantine. */
import type { Transaction } from "../database/Database.ts"
import { waitReasons } from "../entries.ts"
import { releaseDescendants } from "../quarantine/family.ts"
import { liftedAlone } from "../quarantine/liftedAlone.ts"
import { wake } from "../status/index.ts"
import type { News } from "../write/changes.ts"
import { completeWaits } from "../write/completeWaits.ts"
import { audit, lockLiveRun, type Stamp } from "./audit.ts"
import { liftOwnCauses } from "./quarantine.ts"

/** A `delegated` resume only drives a parked run again. Any other is consent to retry a failure or leave quarantine. */
export const resume = (id: string, delegated: boolean, stamp: Stamp) => async (tx: Transaction, news: News) => {
  const run = await lockLiveRun(tx, id)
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
