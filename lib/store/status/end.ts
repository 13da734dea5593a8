/** The end of a round, which either ends its run or hands off to the next round. */
import { type Fixed, fixed, type Fragment, given, prepared, type Sql, unindexed } from "../sql/index.ts"

/** The SQL for each field of an `EndRound`, and for the table that they come `from`, if they do. */
type End = Record<"runNo" | "epoch" | "round" | "status" | "fault" | "isFinal" | "at", Fixed> & {
  readonly from?: string
}

/**
 * An `UPDATE` to which a statement may add conditions, each with `AND`, and what it returns. It does nothing for a
 * former owner. A cancel or a quarantine that came first also stops it, unless the round's finalizers have run.
 */
export const endRoundUpdate = ({ runNo, epoch, round, status, fault, isFinal, at, from }: End): Fragment => {
  const ifHandoff = (then: Fixed, otherwise: Fixed) =>
    fixed`CASE WHEN ${status} = 'handoff' THEN ${then} ELSE ${otherwise} END`
  return fixed`UPDATE "Run" SET "updatedAt" = ${at}, "fault" = ${fault}, "crashes" = 0,
      "round" = "Run"."round" + ${ifHandoff(1, 0)},
      "status" = ${ifHandoff(`"Run"."status"`, status)},
      "owner" = ${ifHandoff(`"owner"`, "NULL")},
      "finishedAt" = ${ifHandoff("NULL", at)}
    ${from ? `FROM ${from}` : ""}
    WHERE "Run"."no" = ${runNo} AND "Run"."epoch" = ${epoch} AND "Run"."owner" IS NOT NULL AND "Run"."round" = ${round}
      AND (${isFinal} OR (${unindexed}"Run"."status" = 'running' AND "cancelRequestedAt" IS NULL))`
}

const undoingStatement = prepared`${given("runNo", "round", "status")}
  UPDATE "Run" SET "undoAfter" = g."round", "undoEndsAs" = g."status", "cancelRequestedAt" = NULL,
    "status" = CASE WHEN EXISTS (SELECT 1 FROM "Quarantine" q WHERE q."runNo" = g."runNo") THEN 'quarantined' ELSE "Run"."status" END
  FROM given g WHERE "Run"."no" = g."runNo"`

/**
 * These runs have failed or been cancelled, and go on to run their undos. A request to cancel has been carried out by
 * then, so it is cleared: an undo may wait, start a child or be held, as any step may. A cause of quarantine that
 * the cancel has left holds the run before its first undo.
 */
export const beginUndoing = (sql: Sql, runs: ReadonlyArray<readonly [runNo: number, round: number, endsAs: string]>) =>
  undoingStatement.query(sql, runs)
