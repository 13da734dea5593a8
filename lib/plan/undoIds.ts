/** The addresses inside a `Node.undo`. They enter step keys, so they never change. */

/** What the id of the node that can be undone adds to that of its `Undo` node. */
export const undoableSegment = ".do"

/** The same for the undo itself. */
export const undoSegment = ".undo"

/** The addresses of the `Undo` nodes that would take back the work at this address, outermost first. */
export const undosAround = (nodeId: string): ReadonlyArray<string> =>
  [...nodeId.matchAll(/\.do(?=\.|$)/g)].map(({ index }) => nodeId.slice(0, index))

/** The ids of the nodes that are part of an undo. `plan` has children before their parents. */
export const inUndos = (
  plan: ReadonlyArray<{ readonly id: string; readonly role?: string; readonly parent?: string }>
): ReadonlySet<string | undefined> => {
  const inside = new Set<string | undefined>()
  for (const { id, role, parent } of plan.toReversed()) if (role === "undo" || inside.has(parent)) inside.add(id)
  return inside
}
