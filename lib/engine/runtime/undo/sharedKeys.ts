/**
 * Calls of a sealed action with one key have one step key, in whichever items of a loop they are. Folded together they
 * would be one step, though each item has an outcome of its own, and owes its own undo.
 */
import type { EntryRow } from "../../../store/history.ts"
import { parseEntry } from "../../../store/records.ts"

const attemptKinds = new Set(["started", "suspended", "outcome"])

const holderOf = ({ loopNo, itemNo }: EntryRow) => (loopNo ? `${loopNo}/${itemNo}` : "")

/** The rows of a whole round, in which each item's copy of a shared step has a key of its own. */
export const separateSharedSteps = (rows: ReadonlyArray<EntryRow>): ReadonlyArray<EntryRow> => {
  const firstHolders = new Map<string, string>()
  const shared = new Set<string>()
  const keys = rows.map((row) => {
    if (!attemptKinds.has(row.kind)) return undefined
    const { key, tier, keyed } = parseEntry("started", row.data)
    if (tier !== "sealed" || !keyed) return undefined
    if (!firstHolders.has(key)) firstHolders.set(key, holderOf(row))
    else if (firstHolders.get(key) !== holderOf(row)) shared.add(key)
    return key
  })
  return rows.map((row, at) => {
    const key = keys[at]
    if (key === undefined || !shared.has(key) || !row.loopNo) return row
    return { ...row, data: JSON.stringify({ ...parseEntry("started", row.data), key: `${key}/${holderOf(row)}` }) }
  })
}
