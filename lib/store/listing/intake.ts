/**
 * Takes runs into the tables behind search and the charts. Each start and each end counts once, however many processes
 * do this. A start has been taken in once the run has a RunText row, and an end once its Untallied row is gone.
 */
import * as Effect from "effect/Effect"
import type { Transaction } from "../database/Database.ts"
import { inTurn, query, takeTurn } from "../queries/query.ts"
import { shortestInsideText } from "../secrets/passwords.ts"
import {
  among,
  execute,
  exists,
  greatest,
  integer,
  least,
  lookUp,
  numbers,
  selectColumn,
  selectRows,
  sql,
  tableOf
} from "../sql/index.ts"
import { searchIndexOf } from "./search/index.ts"
import { addToTallies, type Tallied } from "./tallies.ts"
import { foldText, padding } from "./text.ts"

export const blockSize = 256
/** A payload of more bytes is read by itself. */
const largePayload = 16 * 1024

/** These follow from the runs. Left out of a copy, together with the watermark's setting, they fill again. */
export const derivedTables = ["RunText", "RunSearch", "RunBlock", "Untallied", "Tally", "FailureTally"]

const talliedColumns = ["no", "flow", "status", "fault", "createdAt", "finishedAt"] as const

export interface Arrival extends Tallied {
  readonly id: string
  readonly key: string | null
  /** Of its opening entry. */
  readonly data: string | null
  readonly input: string | null
  readonly isLarge: boolean | 0 | 1 | null
}

const isTakenIn = exists(sql`"RunText" t`, sql`t."runNo" = r.no`)

/** The next runs above `after`, and up to `through`, that have not been taken in. */
export const findArrivals = (after: number, through: number, limit: number) =>
  query((client) =>
    selectRows<Arrival>(
      client,
      [...talliedColumns, "id", "key", "data", "input", "isLarge"],
      sql`SELECT r.*, e.data, octet_length(e.input) > ${largePayload} AS "isLarge",
          CASE WHEN octet_length(e.input) <= ${largePayload} THEN e.input END AS "input"
        FROM "Run" r LEFT JOIN "Entry" e ON e."runNo" = r.no AND e.round = 0 AND e.seq = 0 AND e."runNo" > ${integer(after)}
        WHERE r.no > ${integer(after)} AND r.no <= ${integer(through)}
          AND NOT ${isTakenIn}
        ORDER BY r.no LIMIT ${integer(limit)}`
    )
  )

const widenBlocks = (client: Transaction, runs: ReadonlyArray<Tallied>) => {
  const times = tableOf(
    { block: "bigint", created: "float8", finished: "float8" },
    runs.map((run) => ({
      block: Math.floor(run.no / blockSize),
      created: run.createdAt,
      finished: run.finishedAt ?? -1
    }))
  )
  return execute(
    client,
    sql`INSERT INTO "RunBlock" AS known (block, "firstCreatedAt", "lastCreatedAt", "lastFinishedAt")
      SELECT block, min(created), max(created), max(finished) FROM ${times} AS times GROUP BY 1
      ON CONFLICT (block) DO UPDATE SET "firstCreatedAt" = ${least}(known."firstCreatedAt", excluded."firstCreatedAt"),
        "lastCreatedAt" = ${greatest}(known."lastCreatedAt", excluded."lastCreatedAt"),
        "lastFinishedAt" = ${greatest}(known."lastFinishedAt", excluded."lastFinishedAt")`
  )
}

const nosOf = (runs: ReadonlyArray<Tallied>) => numbers(runs.map(({ no }) => no))

/** Passes over those that another process has taken in, or pruned, since they were read. */
export const takeIn = (arrivals: ReadonlyArray<Tallied & { readonly text: string }>, now: number) =>
  inTurn("index", async (client) => {
    const fresh = new Set(
      await selectColumn<number>(
        client,
        "no",
        sql`SELECT r.no FROM ${nosOf(arrivals)} AS arrived ${lookUp("Run", "r", sql`r.no = arrived.value`)}
          WHERE NOT ${isTakenIn}`
      )
    )
    const runs = arrivals.filter(({ no }) => fresh.has(no))
    if (runs.length === 0) return
    const written = tableOf({ no: "bigint", text: "text" }, runs)
    await execute(client, sql`INSERT INTO "RunText" ("runNo", "text") SELECT "no", "text" FROM ${written} AS written`)
    await searchIndexOf(client).add(client, runs)
    const open = nosOf(runs.filter((run) => run.finishedAt === null))
    await execute(client, sql`INSERT INTO "Untallied" ("runNo") SELECT value FROM ${open} AS unended`)
    await widenBlocks(client, runs)
    await addToTallies(client, { started: runs, ended: runs.filter((run) => run.finishedAt !== null) }, now)
  })

const untalliedEnds = (client: Transaction, nos: ReadonlyArray<number>) =>
  selectRows<Tallied>(
    client,
    talliedColumns,
    sql`SELECT r.* FROM ${numbers(nos)} AS changed ${lookUp("Untallied", "u", sql`u."runNo" = changed.value`)}
      ${lookUp("Run", "r", sql`r.no = u."runNo"`)} WHERE r."finishedAt" IS NOT NULL`
  )

/** Tallies the ends of those of these runs that were open when they were taken in, and have ended since. */
export const takeInEnds = Effect.fnUntraced(function* (nos: ReadonlyArray<number>, now: number) {
  const seen = (yield* query((client) => untalliedEnds(client, nos))).map(({ no }) => no)
  if (seen.length === 0) return
  yield* inTurn("index", async (client) => {
    const ended = await untalliedEnds(client, seen)
    await execute(client, sql`DELETE FROM "Untallied" WHERE "runNo" IN ${among(nosOf(ended))}`)
    await widenBlocks(client, ended)
    await addToTallies(client, { started: [], ended }, now)
  })
})

export const findUntallied = (after: number, limit: number) =>
  query((client) =>
    selectColumn<number>(
      client,
      "runNo",
      sql`SELECT "runNo" FROM "Untallied" WHERE "runNo" > ${integer(after)} ORDER BY 1 LIMIT ${integer(limit)}`
    )
  )

/** Takes runs out of the search index, in the transaction that deletes them. The charts go on counting them. */
export const forgetRuns = async (tx: Transaction, nos: ReadonlyArray<number>): Promise<void> => {
  await takeTurn(tx, "index")
  await searchIndexOf(tx).remove(tx, nos)
  for (const table of [sql`"RunText"`, sql`"Untallied"`]) {
    await execute(tx, sql`DELETE FROM ${table} WHERE "runNo" IN ${among(numbers(nos))}`)
  }
}

/** Takes secrets out of the search text of a run that has been taken in. */
export const hideInSearchText = async (tx: Transaction, no: number, secrets: ReadonlyArray<string>): Promise<void> => {
  await takeTurn(tx, "index")
  const row = await tx.runText.findUnique({ where: { runNo: no } })
  if (!row) return
  // A short secret is sought as a word, so that it is not cut out of every other value.
  const sought = secrets.map((secret) => foldText(secret.length < shortestInsideText ? ` ${secret} ` : secret))
  const text = sought.reduce((left, secret) => left.replaceAll(secret, " "), row.text) + padding
  await searchIndexOf(tx).remove(tx, [no])
  await tx.runText.update({ where: { runNo: no }, data: { text } })
  await searchIndexOf(tx).add(tx, [{ no, text }])
}
