/** The runs that are held because the code did not fit them, and which other code may let go on. */
import { audit, lockLiveRun } from "../commands/audit.ts"
import { liftOwnCauses } from "../commands/quarantine.ts"
import type { PrismaClient, Transaction } from "../database/Database.ts"
import { among, integer, numbers, selectRows, sql } from "../sql/index.ts"
import type { News } from "../write/changes.ts"
import { parseDetail } from "./family.ts"

const cause = "plan_changed"

/** More than the kinds of worker that one fleet has at a time. */
const mostRemembered = 16

/**
 * A page of the holds that the code with this fingerprint has not been tried on. `among` narrows it to some runs. A run
 * that needs a person anyway is left out.
 */
export const findUntriedHolds = (
  client: PrismaClient,
  fingerprint: string,
  { after, take, among: runNos }: { after: number; take: number; among?: Array<number> | undefined }
) =>
  selectRows<{ runNo: number; at: number }>(
    client,
    ["runNo", "at"],
    sql`SELECT q."runNo", q."at" FROM "Quarantine" q
      WHERE q."cause" = ${cause} AND q."runNo" > ${integer(after)} AND ${runNos ? sql`q."runNo" IN ${among(numbers(runNos))}` : sql`TRUE`}
        AND replace(q."detail", ${JSON.stringify(fingerprint)}, '') = q."detail"
        AND NOT EXISTS (SELECT 1 FROM "Quarantine" o WHERE o."runNo" = q."runNo" AND o."cause" NOT IN (${cause}, 'ancestor'))
      ORDER BY q."runNo" LIMIT ${integer(take)}`
  )

/** What came of trying code on a hold. `at` is the hold's own time, which tells it from a later one. */
export interface TriedHold {
  readonly runNo: number
  readonly at: number
  readonly fits: boolean
  /** How this code fails to fit, which may be another way than that of the code before. */
  readonly message?: string | undefined
}

/** Lifts the holds that the code fits, and notes on the others that it does not. Two workers may do so at once. */
export const settleCodeHolds =
  (tried: ReadonlyArray<TriedHold>, fingerprint: string, now: number) => async (tx: Transaction, news: News) => {
    const runs = await tx.run.findMany({
      where: { no: { in: tried.map(({ runNo }) => runNo) } },
      select: { no: true, id: true }
    })
    const ids = new Map(runs.map(({ no, id }) => [no, id]))
    for (const { runNo, at, fits, message } of tried) {
      const run = ids.has(runNo) ? await lockLiveRun(tx, ids.get(runNo)!) : "run_not_found"
      if (typeof run === "string") continue
      const holds = await tx.quarantine.findMany({ where: { runNo } })
      const hold = holds.find((row) => row.cause === cause && row.at === at)
      if (!hold) continue
      if (!fits) {
        const detail = parseDetail(hold.detail)
        const unfitCode = [...(detail.unfitCode ?? []), fingerprint].slice(-mostRemembered)
        // The steps of a hold belong with its message, and an adoption reads them.
        const updated = { ...detail, ...(message && !detail.steps && { message }), unfitCode }
        await tx.quarantine.update({
          where: { runNo_cause: { runNo, cause } },
          data: { detail: JSON.stringify(updated) }
        })
        news.changed.add(runNo)
      } else if (holds.every((row) => row === hold || row.cause === "ancestor")) {
        // An ancestor's hold stays. Any other cause takes a person, whose resume lifts this one too.
        await liftOwnCauses(tx, run, now, news)
        await audit(tx, { at: now, actor: "Signalbox" }, "auto_resume", run.id)
      }
    }
  }
