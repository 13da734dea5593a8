/**
 * The addresses inside a `forEach`. The plan has one template, at `<loop>.each`. The item with the index 7 runs a copy
 * of it at `<loop>.each.7`. These enter step keys, so they never change.
 */

export const templateSegment = ".each"

/** What a loop calls, where it is listed among steps and children. */
export const loopAction = "Node.forEach"

export const itemId = (loopId: string, index: number): string => `${loopId}${templateSegment}.${index}`

/** The address in one item of a template's node. `plannedId` is the loop's address in the plan. */
export const idInItem = (loop: { readonly id: string; readonly plannedId: string }, index: number, nodeId: string) =>
  itemId(loop.id, index) + nodeId.slice(loop.plannedId.length + templateSegment.length)

export const isInLoop = (nodeId: string, loopId: string): boolean => nodeId.startsWith(`${loopId}${templateSegment}.`)

/** The index of the loop's item that an address is in. It is `NaN` for an address that is in none. */
export const itemIndexIn = (nodeId: string, loopId: string): number =>
  isInLoop(nodeId, loopId) ? Number.parseInt(nodeId.slice(loopId.length + templateSegment.length + 1)) : Number.NaN

/**
 * Takes an address apart, into the id of its node in the plan and the indexes of the items around it, outermost first.
 * A member's name may look like an item's address, so `isLoop` says which ids of the plan are loops.
 */
export const parseItemId = (nodeId: string, isLoop: (plannedId: string) => boolean) => {
  const indexes: Array<number> = []
  let [plannedId, read] = ["", 0]
  for (const { 0: part, 1: index, index: at } of nodeId.matchAll(/\.each\.(\d+)/g)) {
    if (!isLoop(plannedId + nodeId.slice(read, at))) continue
    plannedId += nodeId.slice(read, at) + templateSegment
    indexes.push(Number(index))
    read = at + part.length
  }
  return { plannedId: plannedId + nodeId.slice(read), indexes }
}
