/** The first status of a run. */
import type { Transaction } from "../database/Database.ts"
import type { Run } from "../generated/sqlite/client.ts"
import { columnList, fixed, type Fixed, given, join, prepared, type Sql, type Truth } from "../sql/index.ts"
import type { Admit, Claim } from "../write/changes.ts"
import { claimedValues } from "./claim.ts"
import { isClaimable } from "./conditions.ts"

/** The epoch of a run that has just been admitted, whether or not it was claimed. */
export const firstEpoch = 1

const ifClaimed = claimedValues(
  { epoch: firstEpoch - 1, startedAt: "NULL", code: `"code"` },
  { owner: `"owner"`, at: `"at"`, code: "NULL" }
)

const ifQueued: Record<keyof typeof ifClaimed, Fixed> = {
  status: "'pending'",
  owner: "NULL",
  epoch: firstEpoch,
  updatedAt: `"at"`,
  startedAt: "NULL",
  code: `"code"`
}

const claimColumns = Object.keys(ifClaimed) as ReadonlyArray<keyof typeof ifClaimed>
const isClaimed = fixed`"owner" IS NOT NULL AND ${isClaimable({ status: ifQueued.status, crashes: 0 }, "ordinary")}`
const claimedOrQueued = claimColumns.map(
  (column) => fixed`CASE WHEN ${isClaimed} THEN ${ifClaimed[column]} ELSE ${ifQueued[column]} END`
)

const copied = ["id", "flow", "key", "parentNo", "parentRound", "attached", "startedBy"]

const insertStatement = prepared`${given(...copied, "parentEpoch", "owner", "code", "at", "isThrowaway")}
  INSERT INTO "Run" (${columnList(copied)}, "hasThrowawayId", "createdAt", ${columnList(claimColumns)})
  SELECT ${columnList(copied)}, "isThrowaway", "at", ${join(claimedOrQueued, ", ")}
  FROM given g
  WHERE (g."isThrowaway" OR NOT EXISTS (SELECT 1 FROM "PrunedRun" used WHERE used."id" = g."id"))
    AND (g."parentNo" IS NULL OR EXISTS (
      SELECT 1 FROM "Run" p WHERE p."no" = g."parentNo" AND p."epoch" = g."parentEpoch" AND p."cancelRequestedAt" IS NULL))
  ORDER BY place
  ON CONFLICT ("id") DO NOTHING
  RETURNING "no", "id", "owner" IS NOT NULL AS "isClaimed",
    EXISTS (SELECT 1 FROM "EarlyCompletion" WHERE "runId" = "Run"."id") AS "hasEarlyCompletions",
    "parentNo" IS NOT NULL AND EXISTS (SELECT 1 FROM "Quarantine" WHERE "runNo" = "Run"."parentNo") AS "isParentHeld"`

interface Created {
  readonly no: number
  readonly id: string
  readonly isClaimed: Truth
  readonly hasEarlyCompletions: Truth
  readonly isParentHeld: Truth
}

/** Leaves out a run whose id is or was in use, and one whose parent is cancelled or has another driver. */
export const createRuns = (tx: Sql, admissions: ReadonlyArray<Admit>): Promise<Array<Created>> =>
  insertStatement.query<Created>(
    tx,
    admissions.map(({ id, flow, key, lease, parent, startedBy, owner, code, opening, hasThrowawayId = false }) => {
      const parentage = [lease?.runNo, parent?.round, parent?.attached ?? false]
      return [id, flow, key, ...parentage, startedBy, lease?.epoch, owner, code, opening.at, hasThrowawayId]
    })
  )

/** Creates the run of a retry, and gives its number. */
export const createRetryRun = async (
  tx: Transaction,
  run: Pick<Run, "id" | "flow" | "round" | "startedBy" | "files">,
  at: number
): Promise<number> => {
  // No code has driven it, so whichever process does must first show that its own fits.
  const data = { ...run, status: "pending", code: "", createdAt: at, updatedAt: at }
  return (await tx.run.create({ data, select: { no: true } })).no
}

/** The claim of a run that was claimed as it was created. It is known without reading the row back. */
export const firstClaim = (runNo: number, { id, flow, code, opening }: Admit): Claim => ({
  runNo,
  epoch: firstEpoch,
  id,
  flow,
  code,
  round: 0,
  wakes: 0,
  crashes: 0,
  startedAt: opening.at,
  cancelRequestedAt: null,
  files: null
})
