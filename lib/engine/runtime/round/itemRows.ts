/** Divides the rows of a round among the items of its loops. */
import type { EntryRow } from "../../../store/history.ts"
import type { MaybeInItem } from "../../../store/loops/model.ts"
import type { StoredRound } from "../../../store/Reader.ts"
import type { RoundRows, WaitState } from "../../../store/write/changes.ts"
import { getOrCreate } from "../../values/maps.ts"

interface Rows {
  readonly rows: Array<EntryRow>
  readonly waits: Array<WaitState>
}

export interface ItemRows {
  /** The rows that belong to no item. */
  readonly own: RoundRows
  /** By the loop's number, and then by the item's index. */
  readonly items: ReadonlyMap<number, ReadonlyMap<number, RoundRows>>
  readonly childExits: StoredRound["childExits"]
}

const noItems: ItemRows["items"] = new Map()

export const divideRows = (stored: StoredRound): ItemRows => {
  const { rows, waits, childExits } = stored
  if (!rows.some(({ loopNo }) => loopNo) && !waits.some(({ loopNo }) => loopNo)) {
    return { own: stored, items: noItems, childExits }
  }
  const own: Rows = { rows: [], waits: [] }
  const items = new Map<number, Map<number, Rows>>()
  /** A loop's progress goes to whoever began the loop. */
  const beginners = new Map<number, Rows>()
  const ownerOf = ({ loopNo, itemNo }: MaybeInItem) => {
    if (!loopNo) return own
    if (itemNo! < 0) return beginners.get(loopNo)
    const ofLoop = getOrCreate(items, loopNo, () => new Map())
    return getOrCreate(ofLoop, itemNo!, () => ({ rows: [], waits: [] }))
  }
  for (const row of rows) {
    const owner = ownerOf(row)
    owner?.rows.push(row)
    if (owner && row.kind === "loop") beginners.set(row.seq, owner)
  }
  for (const wait of waits) ownerOf(wait)?.waits.push(wait)
  return { own, items, childExits }
}
