/** Figures about the whole database that someone on call watches. Each is read from an index. */
import { waitReasons } from "../entries.ts"
import { among, jsonIn, selectRows, sql, texts } from "../sql/index.ts"
import { query } from "./query.ts"

const openStatuses = ["pending", "running", "suspended", "quarantined"] as const

const countEach = async <Key extends string>(keys: ReadonlyArray<Key>, count: (key: Key) => Promise<number>) => {
  const counts = new Map<Key, number>()
  for (const key of keys) counts.set(key, await count(key))
  return counts
}

export const findVitals = query(async (client) => {
  const questions = { state: "open", reason: waitReasons.approval }
  const quarantines = await client.quarantine.groupBy({ by: ["cause"], _count: true })
  const oldestPending = await client.run.findFirst({ where: { status: "pending" }, orderBy: { updatedAt: "asc" } })
  const oldestQuestion = await client.wait.findFirst({
    where: questions,
    orderBy: { id: "asc" },
    select: { openedAt: true }
  })
  const nextTimer = await client.wait.findFirst({
    where: { dueAt: { not: null } },
    orderBy: { dueAt: "asc" },
    select: { dueAt: true }
  })
  return {
    runs: await countEach(openStatuses, (status) => client.run.count({ where: { status } })),
    quarantines: new Map(quarantines.map(({ cause, _count }) => [cause, _count])),
    stalled: await countEach([waitReasons.failure, waitReasons.notRegistered, waitReasons.noWorker], (reason) =>
      client.wait.count({ where: { state: "open", reason } })
    ),
    unknownOutcomes: await client.run.count({ where: { unknownOutcomes: { gt: 0 } } }),
    owedRollbacks: await client.run.count({ where: { owedRollbacks: { gt: 0 } } }),
    questions: await client.wait.count({ where: questions }),
    queueItems: await countEach(["pending", "held", "processing"], (state) =>
      client.queueItem.count({ where: { state } })
    ),
    deliveries: await countEach(["retrying", "failed"], (state) => client.delivery.count({ where: { state } })),
    pendingSince: oldestPending?.updatedAt,
    askedSince: oldestQuestion?.openedAt ?? undefined,
    nextTimerAt: nextTimer?.dueAt ?? undefined
  }
})

export interface MissingFlow {
  readonly flow: string
  readonly runs: number
  /** How many of those have already stopped for want of it. */
  readonly stopped: number
}

/**
 * The flows that open runs need and that are not among `named`, those with the most runs first. A child's flow, or one
 * that a run was handed to, can be found again through the plan that led to it, and so counts only once that has failed.
 */
export const findMissingFlows = (named: ReadonlyArray<string>, limit: number) =>
  query((client) => {
    const served = among(texts(named))
    const hasStopped = sql`r."waitReason" = ${waitReasons.notRegistered}`
    return selectRows<MissingFlow>(
      client,
      ["flow", "runs", "stopped"],
      sql`SELECT "flow", count(*) AS "runs", sum("stopped") AS "stopped" FROM (
          SELECT CASE WHEN ${hasStopped} THEN 1 ELSE 0 END AS "stopped", CASE WHEN r."round" = 0 THEN r."flow" ELSE (
              SELECT ${jsonIn(`e."data"`)} ->> 'flow' FROM "Entry" e
              WHERE e."runNo" = r."no" AND e."round" = r."round" AND e."seq" = 0) END AS "flow"
          FROM "Run" r WHERE r."status" IN ('pending', 'suspended', 'quarantined')
            AND (${hasStopped} OR (r."parentNo" IS NULL AND r."flow" NOT IN ${served}))) AS needs
        WHERE "flow" IS NOT NULL AND "flow" NOT IN ${served}
        GROUP BY "flow" ORDER BY count(*) DESC, "flow" LIMIT CAST(${limit} AS INTEGER)`
    )
  })
