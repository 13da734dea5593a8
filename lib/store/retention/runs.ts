/** Deletes old runs. A run goes in one transaction, and its journal, which may be of any length, in pieces after it. */
import type { PrismaClient, Transaction } from "../database/Database.ts"
import { isPostgres } from "../database/dialect.ts"
import type { EndStatus } from "../entries.ts"
import { forgetRuns } from "../listing/intake.ts"
import { takeTurn } from "../queries/query.ts"
import type { RunRow } from "../queries/runs.ts"
import { among, execute, integer, numbers, select, sql } from "../sql/index.ts"
import { type Policy, unneeded } from "./holds.ts"
import { rememberIds } from "./prunedRuns.ts"

export const runsAtOnce = 200
const entriesAtOnce = 2_000

export type OldRun = Pick<RunRow, "no" | "id" | "updatedAt" | "parentNo" | "files">

/** The next runs that ended in this way before `cutoff`, oldest first. */
export const oldRuns = (client: PrismaClient, status: EndStatus, cutoff: number, after: OldRun | undefined) =>
  client.run.findMany({
    where: {
      status,
      updatedAt: { gte: after?.updatedAt, lt: cutoff },
      OR: after && [{ updatedAt: { gt: after.updatedAt } }, { no: { gt: after.no } }]
    },
    orderBy: [{ updatedAt: "asc" }, { no: "asc" }],
    select: { no: true, id: true, updatedAt: true, parentNo: true, files: true },
    take: runsAtOnce
  })

/** Whoever joins, retries or decides for a run locks it first. A retry of an old parent would come to need its children. */
const lock = async (tx: Transaction, runs: ReadonlyArray<OldRun>) => {
  if (!isPostgres(tx)) return
  const nos = numbers(runs.flatMap(({ no, parentNo }) => [no, parentNo ?? no]))
  await select(
    tx,
    sql`SELECT "no" FROM "Run" WHERE "no" IN ${among(nos)} AND "finishedAt" IS NOT NULL ORDER BY "no" FOR UPDATE`
  )
}

/** The rows of Setting that list deleted runs whose entries are still there. */
const leftover = "pruned/"

/** A Retry row stops its source from being retried twice, and tells the retry where it came from. */
const forgetRetries = (tx: Transaction, nos: ReadonlyArray<number>) =>
  execute(
    tx,
    sql`DELETE FROM "Retry" WHERE ("runNo" IN ${among(numbers(nos))} OR "sourceNo" IN ${among(numbers(nos))})
      AND NOT EXISTS (SELECT 1 FROM "Run" r WHERE r."no" IN ("Retry"."runNo", "Retry"."sourceNo"))`
  )

/** Deletes those of `runs` that nothing needs, and gives them. `beforeDeleting` can still read all of their rows. */
export const deleteRuns = async (
  client: PrismaClient,
  runs: ReadonlyArray<OldRun>,
  policy: Policy,
  beforeDeleting: (tx: Transaction, runs: ReadonlyArray<OldRun>) => Promise<void>
): Promise<ReadonlyArray<OldRun>> => {
  const pick = async (db: Transaction, from: ReadonlyArray<OldRun>) => {
    const free = new Set(
      await unneeded(
        db,
        from.map(({ no }) => no),
        policy
      )
    )
    return from.filter(({ no }) => free.has(no))
  }
  // The first check takes no lock. Runs that must be kept are checked at every pass, and would be locked each time.
  const likely = await pick(client, runs)
  if (likely.length === 0) return []

  return client.$transaction(async (tx) => {
    await takeTurn(tx, "index")
    await lock(tx, likely)
    const doomed = await pick(tx, likely)
    if (doomed.length === 0) return doomed
    const nos = doomed.map(({ no }) => no)
    await forgetRuns(tx, nos)
    await beforeDeleting(tx, doomed)
    const where = { runNo: { in: nos } }
    await tx.wait.deleteMany({ where })
    await tx.quarantine.deleteMany({ where })
    await tx.assignment.deleteMany({ where })
    await tx.delivery.deleteMany({ where })
    await tx.workspaceSpell.deleteMany({ where })
    await tx.runHold.deleteMany({ where })
    await rememberIds(tx, nos)
    await tx.run.deleteMany({ where: { no: { in: nos } } })
    await forgetRetries(tx, nos)
    await tx.setting.create({ data: { name: leftover + nos[0], value: JSON.stringify(nos) } })
    return doomed
  })
}

/** Deletes some entries of runs that are gone, and gives false once there are none. No number is ever used again. */
export const deleteLeftovers = (client: PrismaClient): Promise<boolean> =>
  client.$transaction(async (tx) => {
    await takeTurn(tx, "retention")
    const listed = await tx.setting.findFirst({ where: { name: { startsWith: leftover } } })
    if (!listed) return false
    const deleted = await execute(
      tx,
      sql`DELETE FROM "Entry" WHERE ("runNo", "round", "seq") IN (SELECT "runNo", "round", "seq" FROM "Entry"
        WHERE "runNo" IN ${among(numbers(JSON.parse(listed.value)))} LIMIT ${integer(entriesAtOnce)})`
    )
    if (deleted < entriesAtOnce) await tx.setting.delete({ where: { name: listed.name } })
    return true
  })

/** The waits of these runs for items of durable queues. */
export const queueWaits = (tx: Transaction, nos: ReadonlyArray<number>) =>
  tx.wait.findMany({
    where: { runNo: { in: nos.slice() }, name: { startsWith: "DurableQueue/" } },
    select: { runNo: true, round: true, name: true }
  })

export const deleteItem = (tx: Transaction, queue: string, id: string) =>
  tx.queueItem.deleteMany({ where: { queue, id } })
