/**
 * The quick way for a signal to a parked run that this worker can drive, when nothing else is in the commit. One
 * statement records the completion, claims the run, and reads the round if that is small.
 */
import { recordFrom } from "../commands/complete.ts"
import type { EntryRow } from "../history.ts"
import { entryRowColumns } from "../loops/read.ts"
import { prepared, type Sql } from "../sql/index.ts"
import { wakeAndClaim } from "../status/index.ts"
import { type Claim, type Completion, News, type WaitState } from "../write/changes.ts"
import { waitColumns } from "../write/waits.ts"
import type { ClaimingWorker } from "./RunDistributor.ts"

/** A larger round is read later by its driver, since the writer can commit nothing else while this statement runs. */
const small = { rows: 64, bytes: 16_384 }

/** The round's rows as JSON, with a null for one that is large, and one too many if there are more. */
const someOf = (table: string, columns: string, size: string) => `(
  SELECT COALESCE(json_agg(CASE WHEN ${size} <= ${small.bytes} THEN t END), '[]') FROM (
    SELECT ${columns} FROM "${table}" WHERE "runNo" = claimed."runNo" AND "round" = claimed."round" LIMIT ${small.rows + 1}) t)`

const sizeOf = (...columns: ReadonlyArray<string>) =>
  columns.map((column) => `COALESCE(octet_length("${column}"), 0)`).join(" + ")

const auditing = `, audited AS (INSERT INTO "Audit" ("at", "actor", "action", "runId", "reason", "detail")
  SELECT ?3, ?1::jsonb ->> 4, 'signal', "id", ?1::jsonb ->> 5, ?1::jsonb ->> 6 FROM claimed)`

// The statement does nothing if it would have to wait for a lock, or if the run has changed since it began (`xmin`).
// It locks the worker's own row, so that a takeover of this worker waits for it.
// Say it is delayed on the network and seems to fail. The worker then gives back any claims that it does not know of,
// and notes the time in `sweptAt`. If the statement arrives after that it must claim nothing, or nobody would
// drive the run.
const wakeStatement = (audit: string) =>
  prepared`WITH parked AS MATERIALIZED (
      SELECT "no" AS "runNo", "round", "code", ?1::jsonb ->> 2 AS "name", ?1::jsonb ->> 3 AS "exit",
        ?3::float8 AS "settledAt", "wakes" + 1 AS "settledRank", ?1::jsonb ->> 4 AS "settledBy"
      FROM "Run" r
      WHERE EXISTS (SELECT 1 FROM "Worker" WHERE "id" = ?2 AND "sweptAt" < ?6 FOR NO KEY UPDATE SKIP LOCKED)
        AND "id" = ?1::jsonb ->> 0 AND xmin = (SELECT xmin FROM "Run" WHERE "id" = ?1::jsonb ->> 0)
        AND ${wakeAndClaim.isAllowed} AND "round" = COALESCE((?1::jsonb ->> 1)::bigint, "round")
        AND "cancelRequestedAt" IS NULL AND "heldBy" IS NULL
        AND (SELECT "data" FROM "Entry" WHERE "runNo" = r."no" AND "round" = r."round" AND "seq" = 0) ^@ ANY (?5::text[])
      FOR NO KEY UPDATE SKIP LOCKED),
    recorded AS (${recordFrom("parked")} RETURNING "runNo", ${waitColumns}),
    claimed AS (${wakeAndClaim.update(`(SELECT "runNo" FROM recorded)`)}) ${audit}
    SELECT json_build_array(claimed, (SELECT "code" FROM parked), (SELECT recorded FROM recorded),
      ${someOf("Entry", entryRowColumns, sizeOf("data", "input", "exit"))},
      ${someOf("Wait", waitColumns, sizeOf("detail", "exit"))}) AS "woken"
    FROM claimed`

const statements = { plain: wakeStatement(""), audited: wakeStatement(auditing) }

type Woken = [Claim, code: string, recorded: WaitState, Array<EntryRow | null>, Array<WaitState | null>]

const isWhole = <Row>(rows: Array<Row | null>): rows is Array<Row> => rows.length <= small.rows && !rows.includes(null)

/** How the opening entry of a round on this flow begins. */
const openingOf = (flow: string) => JSON.stringify({ flow }).slice(0, -1)

/** If the quick way does not apply, it writes nothing and gives nothing. The caller then uses a transaction. */
export const wakeAlone = async (
  sql: Sql,
  completion: Completion,
  claimant: ClaimingWorker
): Promise<News | undefined> => {
  const { runId, round, name, exit, at, audit } = completion
  if (claimant.keepPlaces(1) === 0) return undefined
  const given = [runId, round, name, exit, audit?.actor, audit?.reason, audit?.detail]
  const text = audit ? statements.audited : statements.plain
  const openings = Array.from(claimant.flows(), openingOf)
  const sentAt = performance.now()
  const [row] = await text.query<{ woken: Woken }>(sql, given, claimant.owner, at, claimant.code(), openings, sentAt)
  if (!row) return undefined

  const [claim, code, recorded, rows, waits] = row.woken
  const news = new News()
  news.changed.add(claim.runNo)
  news.claimed.push({ ...claim, code })
  // Of a loop, a driver reads only the open items.
  if (isWhole(rows) && isWhole(waits) && !rows.some(({ kind }) => kind === "loop")) {
    // A statement does not read what it writes.
    const others = waits.filter((wait) => wait.name !== name)
    news.rounds.set(claim.runNo, { rows: rows.sort((a, b) => a.seq - b.seq), waits: [...others, recorded] })
  }
  return news
}
