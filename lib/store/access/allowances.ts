/** Counts of attempts, which every process shares and a restart keeps. */
import * as Effect from "effect/Effect"
import type { Transaction } from "../database/Database.ts"
import { inTurn, query } from "../queries/query.ts"

/** `limit` attempts at once, which are given back evenly over `millis`. */
export interface Allowance {
  readonly key: string
  readonly limit: number
  readonly millis: number
}

/** The rows after one more attempt, or nothing if any allowance has none left. */
const afterAttempt = async (tx: Transaction, allowances: ReadonlyArray<Allowance>, now: number) => {
  const rows = []
  for (const { key, limit, millis } of allowances) {
    const known = await tx.allowance.findUnique({ where: { key } })
    const restoredAt = Math.max(known?.restoredAt ?? now, now) + millis / limit
    if (restoredAt > now + millis) return undefined
    rows.push({ key, restoredAt })
  }
  return rows
}

/** Takes one attempt from each allowance, or from none. A refusal takes no lock and writes nothing. */
export const takeAttempt = Effect.fnUntraced(function* (allowances: ReadonlyArray<Allowance>, now: () => number) {
  if (!(yield* query((tx) => afterAttempt(tx, allowances, now())))) return false
  return yield* inTurn("attempts", async (tx) => {
    const rows = await afterAttempt(tx, allowances, now())
    if (!rows) return false
    await tx.allowance.deleteMany({ where: { restoredAt: { lt: now() } } })
    for (const row of rows) await tx.allowance.upsert({ where: { key: row.key }, create: row, update: row })
    return true
  })
})

export const restoreAllowance = (key: string) => inTurn("attempts", (tx) => tx.allowance.deleteMany({ where: { key } }))
