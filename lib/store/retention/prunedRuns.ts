/** The ids of pruned runs. An id stays taken until a person frees it, so that a repeated request does not run twice. */
import { audit, type Stamp } from "../commands/audit.ts"
import type { Transaction } from "../database/Database.ts"
import { among, execute, numbers, sql } from "../sql/index.ts"
import { holdAdmissions } from "../write/locks.ts"

/** Call it just before these runs are deleted, in the same transaction. */
export const rememberIds = async (tx: Transaction, nos: ReadonlyArray<number>): Promise<void> => {
  // Without this lock, an admission that began before the commit would find neither the run nor its row here.
  await holdAdmissions(tx)
  await execute(
    tx,
    sql`INSERT INTO "PrunedRun" ("id", "status", "finishedAt")
      SELECT "id", "status", "finishedAt" FROM "Run" WHERE "no" IN ${among(numbers(nos))} AND "hasThrowawayId" IS NOT TRUE
      ON CONFLICT DO NOTHING`
  )
}

export const findPrunedRun = async (client: Pick<Transaction, "prunedRun">, id: string) => {
  const pruned = await client.prunedRun.findUnique({ where: { id } })
  // A database alters an id with a NUL or a lone surrogate in it, and the altered id may be another run's.
  return pruned?.id === id ? pruned : undefined
}

/** Lets a new run have the id of a pruned one. */
export const freeId = (id: string, stamp: Stamp) => async (tx: Transaction) => {
  const pruned = await findPrunedRun(tx, id)
  if (!pruned || (await tx.prunedRun.deleteMany({ where: { id } })).count === 0) return "run_not_pruned"
  await audit(tx, stamp, "free_id", id, { status: pruned.status, finishedAt: pruned.finishedAt })
  return undefined
}
