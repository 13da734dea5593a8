/** Takes runs into the background tables: each start once, behind a watermark, and each end once. */
import * as Effect from "effect/Effect"
import type { Transaction } from "../database/Database.ts"
import { atomically, each, integer, query, selectJson, selectRows, sql } from "../queries/query.ts"
import { addToTallies, type Tallied } from "./tallies.ts"

export const blockSize = 256
const watermark = "indexed_through"
/** A payload of more bytes is read by itself. */
const largePayload = 16 * 1024

const talliedColumns = ["no", "flow", "status", "fault", "createdAt", "finishedAt"] as const

export interface Arrival extends Tallied {
  readonly id: string
  readonly key: string | null
  /** Of its opening entry. */
  readonly data: string | null
  readonly input: string | null
  readonly isLarge: 0 | 1 | null
}

/** The number of the newest run, and that of the newest which has been taken in. */
export const findProgress = query(async (client) => {
  const [newest, indexed] = await selectJson<[number | null, string | null]>(
    client,
    sql`json_array((SELECT max(no) FROM Run), (SELECT value FROM Setting WHERE name = ${watermark}))`
  )
  return { newest: newest ?? 0, indexed: Number(indexed) }
})

export const findArrivals = (after: number, limit: number) =>
  query((client) =>
    selectRows<Arrival>(
      client,
      [...talliedColumns, "id", "key", "data", "input", "isLarge"],
      sql`SELECT r.*, e.data, octet_length(e.input) > ${largePayload} AS isLarge,
          CASE WHEN octet_length(e.input) <= ${largePayload} THEN e.input END AS input
        FROM Run r LEFT JOIN Entry e ON e.runNo = r.no AND e.round = 0 AND e.seq = 0
        WHERE r.no > ${after} ORDER BY r.no LIMIT ${integer(limit)}`
    )
  )

const widenBlocks = (client: Transaction, runs: ReadonlyArray<Tallied>) => client.$executeRaw`
  INSERT INTO RunBlock (block, firstCreatedAt, lastCreatedAt, lastFinishedAt)
  SELECT value ->> 0, min(value ->> 1), max(value ->> 1), max(value ->> 2)
  FROM ${each(runs.map((run) => [Math.floor(run.no / blockSize), run.createdAt, run.finishedAt ?? -1]))} GROUP BY 1
  ON CONFLICT DO UPDATE SET firstCreatedAt = min(firstCreatedAt, excluded.firstCreatedAt),
    lastCreatedAt = max(lastCreatedAt, excluded.lastCreatedAt),
    lastFinishedAt = max(lastFinishedAt, excluded.lastFinishedAt)`

/** `runs` are the next ones after the watermark, each with its text. */
export const takeIn = (runs: ReadonlyArray<Tallied & { readonly text: string }>, now: number) =>
  atomically(async (client) => {
    const [first, last] = [runs[0]!.no, runs.at(-1)!.no]
    const open = runs.filter((run) => run.finishedAt === null).map((run) => run.no)
    await client.$executeRaw`INSERT INTO RunText (runNo, text)
      SELECT value ->> 0, value ->> 1 FROM ${each(runs.map(({ no, text }) => [no, text]))}`
    await client.$executeRaw`INSERT INTO RunSearch (rowid, text) SELECT runNo, text FROM RunText WHERE runNo >= ${first}`
    await client.$executeRaw`INSERT INTO Untallied (runNo) SELECT value FROM ${each(open)}`
    await widenBlocks(client, runs)
    await addToTallies(client, { started: runs, ended: runs.filter((run) => run.finishedAt !== null) }, now)
    const value = String(last)
    await client.setting.upsert({ where: { name: watermark }, create: { name: watermark, value }, update: { value } })
  })

/** Tallies the ends of those of these runs that were open when they were taken in, and have ended since. */
export const takeInEnds = Effect.fnUntraced(function* (nos: ReadonlyArray<number>, now: number) {
  const ended = yield* query((client) =>
    selectRows<Tallied>(
      client,
      talliedColumns,
      sql`SELECT r.* FROM ${each(nos)} AS changed CROSS JOIN Untallied u ON u.runNo = changed.value
        CROSS JOIN Run r ON r.no = u.runNo WHERE r.finishedAt IS NOT NULL`
    )
  )
  if (ended.length === 0) return
  yield* atomically(async (client) => {
    await client.$executeRaw`DELETE FROM Untallied WHERE runNo IN (SELECT value FROM ${each(ended.map(({ no }) => no))})`
    await widenBlocks(client, ended)
    await addToTallies(client, { started: [], ended }, now)
  })
})

export const findUntallied = (after: number, limit: number) =>
  query((client) =>
    selectJson<Array<number>>(
      client,
      sql`(SELECT json_group_array(runNo)
        FROM (SELECT runNo FROM Untallied WHERE runNo > ${after} ORDER BY runNo LIMIT ${integer(limit)}))`
    )
  )
