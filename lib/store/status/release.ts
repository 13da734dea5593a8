/** A run loses its owner without having ended: its driver lets go, or it is taken back from an engine. */
import { given, isAmong, listed, prepared, type Sql } from "../sql/index.ts"
import type { News, Release } from "../write/changes.ts"
import { announceStatuses, type RunStatusRow } from "./wake.ts"

const staysParked = `"Run"."status" = 'running' AND "Run"."wakes" = g."wakes" AND "cancelRequestedAt" IS NULL`

const releaseStatement = prepared`${given("runNo", "epoch", "status", "wakes", "waitReason", "wakeAt", "code", "heldBy", "at")}
  UPDATE "Run" SET "owner" = NULL, "crashes" = 0, "updatedAt" = g."at", "heldBy" = g."heldBy",
    "code" = COALESCE(g."code", "Run"."code"),
    "status" = CASE WHEN "Run"."status" = 'quarantined' THEN 'quarantined' WHEN ${staysParked} THEN g."status" ELSE 'pending' END,
    "waitReason" = CASE WHEN ${staysParked} THEN g."waitReason" END,
    "wakeAt" = CASE WHEN ${staysParked} THEN g."wakeAt" END
  FROM given g WHERE "Run"."no" = g."runNo" AND "Run"."epoch" = g."epoch" AND "Run"."owner" IS NOT NULL
  RETURNING "no", "Run"."status" AS "status"`

export const release = async (sql: Sql, releases: ReadonlyArray<Release>, news: News): Promise<void> => {
  const rows = releases.map(({ lease, status, wakes, waitReason, wakeAt, code, heldBy, at }) => {
    return [lease.runNo, lease.epoch, status, wakes, waitReason, wakeAt, code, heldBy, at]
  })
  announceStatuses(await releaseStatement.query<RunStatusRow>(sql, rows), news)
}

/** The statuses in which a run may have an owner. */
export const ownedStatuses = ["running", "quarantined"]

const disownStatement = (alsoSet: string) => prepared`UPDATE "Run"
  SET "owner" = NULL, "epoch" = "epoch" + 1, "updatedAt" = ?2, ${alsoSet},
    "status" = CASE WHEN "status" = 'running' THEN 'pending' ELSE "status" END
  WHERE "status" IN ('${ownedStatuses.join("', '")}') AND "owner" = ?3 AND NOT "no" ${isAmong(listed)}
  RETURNING "no", "crashes", "cancelRequestedAt"`

const progress = `"round" + (SELECT COUNT(*) FROM "Entry" WHERE "runNo" = "Run"."no" AND "kind" = 'outcome')`

const disownStatements = {
  dead: disownStatement(
    `"progress" = ${progress}, "crashes" = CASE WHEN ${progress} > "progress" THEN 1 ELSE "crashes" + 1 END`
  ),
  orphaned: disownStatement(`"crashes" = 0`)
}

export interface Takeover {
  /** The owner is `dead`, or has `orphaned` runs that it claimed without hearing so. Only a death counts as a crash. */
  readonly why: keyof typeof disownStatements
  readonly owner: string
  readonly except: ReadonlyArray<number>
  readonly at: number
}

interface Disowned {
  readonly no: number
  readonly crashes: number
  readonly cancelRequestedAt: number | null
}

/** Takes an owner's runs from it. */
export const disown = (sql: Sql, { why, owner, except, at }: Takeover): Promise<Array<Disowned>> =>
  // No run has the number 0, and a statement is not sent with an empty list.
  disownStatements[why].query<Disowned>(sql, [0, ...except], at, owner)
