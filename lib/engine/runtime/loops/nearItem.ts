/** Narrows a round's record to what bears on one item, so that a task's page costs little in a loop of thousands. */
import { type ItemPlace, placeKey } from "../../../store/loops/model.ts"
import type { StoredRound } from "../../../store/Reader.ts"
import type { WaitState } from "../../../store/write/changes.ts"
import { addToSet } from "../../values/maps.ts"

/** So many of a loop's other waiting items are kept, to show how such an item goes on. */
const mostOthers = 20

/** Leaves out most of the items that wait for something else than `wait`. Completing it cannot move them. */
export const nearItem = (stored: StoredRound, wait: WaitState): StoredRound => {
  const around = new Set<string>()
  let place: Partial<Record<keyof ItemPlace, number | null>> | undefined = wait
  while (place?.loopNo) {
    const loopNo: number = place.loopNo
    around.add(placeKey(place))
    place = stored.rows.find(({ seq }) => seq === loopNo)
  }
  if (around.size === 0) return stored

  const waiting = new Map<number, Set<number>>()
  for (const other of stored.waits) {
    const { state, reason, loopNo, itemNo } = other
    if (state === "open" && reason !== null && loopNo && !around.has(placeKey(other)))
      addToSet(waiting, loopNo, itemNo!)
  }
  const large = [...waiting].filter(([, items]) => items.size > mostOthers)
  if (large.length === 0) return stored
  const leftOut = new Map(large.map(([loopNo, items]) => [loopNo, new Set([...items].slice(mostOthers))]))
  const isKept = ({ loopNo, itemNo }: NonNullable<typeof place>) => !loopNo || !leftOut.get(loopNo)?.has(itemNo!)
  return { ...stored, rows: stored.rows.filter(isKept), waits: stored.waits.filter(isKept), leftOut }
}
