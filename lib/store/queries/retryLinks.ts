/** What a run's page says of retries. */
import type { ItemPlace } from "../loops/model.ts"
import { jsonIn, selectRows, sql } from "../sql/index.ts"
import { query } from "./query.ts"
import { oneRound, waitsSeenFrom } from "./roundParts.ts"
import { runsByNo } from "./runs.ts"

/** The links on either side of a run, and those of the runs in them that still exist. */
export const findRetryLinks = (runNo: number) =>
  query(async (client) => {
    const links = await client.retry.findMany({
      where: { OR: [{ runNo }, { sourceNo: runNo }] },
      omit: { earlier: true, state: true }
    })
    const others = links.map((link) => (link.runNo === runNo ? link.sourceNo : link.runNo))
    return {
      back: links.find((link) => link.runNo === runNo),
      on: links.find((link) => link.sourceNo === runNo),
      runs: await runsByNo(client, others)
    }
  })

/** Who gave the last answer to a node's question. */
export const findAnswerer = (runNo: number, round: number, node: string, item: ItemPlace | undefined) =>
  query(async (client) => {
    const answers = await selectRows<{ by: string; at: number }>(
      client,
      ["by", "at"],
      sql`SELECT "settledBy" AS "by", "settledAt" AS "at" FROM ${waitsSeenFrom(oneRound(runNo, round), item)} AS w
        WHERE "settledBy" IS NOT NULL
          AND ${jsonIn("w.detail")} ->> 'node' = ${node} AND ${jsonIn("w.detail")} ->> 'question' IS NOT NULL
        ORDER BY w.id`
    )
    return answers.at(-1)
  })

/** Holds for the entries that a run wrote itself, and not those that it began with as a retry. */
export const isOwnEntry = sql`NOT EXISTS (SELECT 1 FROM "Retry" k
  WHERE k."runNo" = "Entry"."runNo" AND ("Entry".round, "Entry".seq) < (k.round, k.seq))`
