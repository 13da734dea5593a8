/** The names of `Node.steps()` in an address. Whatever has a node's id can show them, with no plan at hand. */

/** What a step adds to its chain's address. A dot in the name is escaped, so that no two steps spell one address. */
export const stepSegment = (name: string): string => `.step.${name.replaceAll("%", "%25").replaceAll(".", "%2E")}`

/** A member of an `all` or a race may be named "step" or "each" too. */
const namedParts = /\.(?:all|race)\.[^.]*|\.step\.([^.]+)|\.each\.(\d+)/g

const unescaped = (name: string | undefined) => name?.replaceAll("%2E", ".").replaceAll("%25", "%")

/** The names of the steps that a node is, or lies in, from the outermost to the innermost. */
export const stepNamesIn = (nodeId: string | undefined): ReadonlyArray<string> =>
  [...(nodeId ?? "").matchAll(namedParts)].flatMap(([, name]) => unescaped(name) ?? [])

/** The same with the items of loops among them, as `item 7`. */
export const placeNamesIn = (nodeId: string | undefined): ReadonlyArray<string> =>
  [...(nodeId ?? "").matchAll(namedParts)].flatMap(([, name, index]) =>
    index ? `item ${index}` : (unescaped(name) ?? [])
  )

/** Those in one line, as `refunds › item 7 › pay`. A node outside any chain or item has none. */
export const stepPathOf = (nodeId: string | undefined): string | undefined =>
  placeNamesIn(nodeId).join(" › ") || undefined

/** The items that a node is in, each with its address, from the outermost to the innermost. */
export const itemsAround = (nodeId: string | undefined = ""): ReadonlyArray<{ index: number; address: string }> =>
  [...nodeId.matchAll(namedParts)].flatMap(({ 0: part, 2: index, index: at }) =>
    index ? [{ index: Number(index), address: nodeId.slice(0, at + part.length) }] : []
  )
