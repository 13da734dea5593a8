/** How far a child and the runs that it waits for have come with their irreversible steps. */
import { lockRun } from "../commands/audit.ts"
import type { Transaction } from "../database/Database.ts"
import { hasEnded } from "../entries.ts"
import { parseEntry } from "../records.ts"
import { isAmong, listed, prepared } from "../sql/index.ts"
import { requestCancel } from "../write/cancel.ts"
import type { News } from "../write/changes.ts"

export interface FamilyWork {
  readonly runNos: ReadonlySet<number>
  /** How many irreversible steps they have begun. */
  readonly begun: number
  /** One of those has no outcome, or is backing off after an attempt that may have taken effect. */
  readonly isUnfinished: boolean
  /** A run shows an unknown outcome that no person has decided yet. */
  readonly hasUnknownOutcome: boolean
  /** A run is being driven, or waits for a driver. */
  readonly isActive: boolean
  readonly hasEnded: boolean
  /** It is being cancelled, or is undoing its work, and so takes no further cancel. */
  readonly isCancelled: boolean
  /** It is, and one of the runs is undoing its work or may be about to. */
  readonly isUndoing: boolean
}

interface Member {
  readonly no: number
  readonly id: string
  readonly status: string
  readonly round: number
  readonly unknownOutcomes: number
  readonly cancelRequestedAt: number | null
  readonly undoAfter: number | null
}

// One statement, so that a run's end and the wake of its parent are seen together or not at all.
const familyStatement = prepared`
  WITH RECURSIVE family ("no") AS (
    ${listed}
    UNION SELECT c."no" FROM family f JOIN "Run" c ON c."parentNo" = f."no" WHERE c."attached")
  SELECT "no", "id", "status", "round", "unknownOutcomes", "cancelRequestedAt", "undoAfter" FROM "Run" WHERE "no" ${isAmong(`SELECT "no" FROM family`)}
  ORDER BY "no"`

const runsInAQuery = 500

/** A cancelled run finds out what it owes only once it is driven, so until then any undo in its plan counts. */
const mayUndo = async (tx: Transaction, runs: ReadonlyArray<Member>): Promise<boolean> => {
  if (runs.some(({ undoAfter }) => undoAfter !== null)) return true
  for (const { no: runNo, round } of runs) {
    const where = { runNo, round, kind: { in: ["round", "plan"] } }
    for (const { kind, data } of await tx.entry.findMany({ where, select: { kind: true, data: true } })) {
      const hasUndos =
        kind === "round"
          ? parseEntry(kind, data).undosIn !== undefined
          : await tx.plan.count({ where: { digest: parseEntry("plan", data).digest, graph: { contains: '"Undo"' } } })
      if (hasUndos) return true
    }
  }
  return false
}

export const familyWork = async (tx: Transaction, childNo: number): Promise<FamilyWork> => {
  const runs = await familyStatement.query<Member>(tx, [childNo])
  const runNos = runs.map(({ no }) => no)
  const areUnfinished = new Map<string, boolean>()
  for (let from = 0; from < runNos.length; from += runsInAQuery) {
    const entries = await tx.entry.findMany({
      where: {
        runNo: { in: runNos.slice(from, from + runsInAQuery) },
        kind: { in: ["started", "outcome", "cleared"] },
        data: { contains: '"tier":"irreversible"' }
      },
      orderBy: [{ runNo: "asc" }, { round: "asc" }, { seq: "asc" }],
      select: { kind: true, data: true }
    })
    for (const { kind, data } of entries) {
      const outcome = kind === "outcome" ? parseEntry(kind, data) : undefined
      const isRetryingInDoubt = outcome?.mayHaveTakenEffect && outcome.retryAt !== undefined
      areUnfinished.set((outcome ?? parseEntry("started", data)).key, isRetryingInDoubt || kind === "started")
    }
  }
  const child = runs.find(({ no }) => no === childNo)
  const isCancelled = (child?.cancelRequestedAt ?? child?.undoAfter) != null
  const open = runs.filter(({ status }) => !hasEnded(status))
  return {
    runNos: new Set(runNos),
    begun: areUnfinished.size,
    isUnfinished: [...areUnfinished.values()].includes(true),
    hasUnknownOutcome: runs.some(({ unknownOutcomes }) => unknownOutcomes > 0),
    isActive: runs.some(({ status }) => status === "pending" || status === "running"),
    hasEnded: !child || hasEnded(child.status),
    isCancelled,
    isUndoing: isCancelled && (await mayUndo(tx, open))
  }
}

/** Cancels the child if `mayCancel` holds of its work. No step can begin between that look and the cancel. */
export const cancelChildIf =
  (childNo: number, mayCancel: (work: FamilyWork) => boolean, at: number) => async (tx: Transaction, news: News) => {
    const runs = await familyStatement.query<Member>(tx, [childNo])
    for (const { id, status } of runs) if (!hasEnded(status)) await lockRun(tx, id)
    if (mayCancel(await familyWork(tx, childNo))) await requestCancel(tx, [childNo], "attached", at, news)
  }
