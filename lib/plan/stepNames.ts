/** The names of `Node.steps()` in an address. Whatever has a node's id can show them, with no plan at hand. */

/** What a step adds to its chain's address. A dot in the name is escaped, so that no two steps spell one address. */
export const stepSegment = (name: string): string => `.step.${name.replaceAll("%", "%25").replaceAll(".", "%2E")}`

/** The names of the steps that a node is, or lies in, from the outermost to the innermost. */
export const stepNamesIn = (nodeId: string | undefined): ReadonlyArray<string> =>
  // A member of an `all` or a race may be named "step" too.
  [...(nodeId ?? "").matchAll(/\.(?:all|race)\.[^.]*|\.step\.([^.]+)/g)].flatMap(
    ([, name]) => name?.replaceAll("%2E", ".").replaceAll("%25", "%") ?? []
  )

/** The same in one line, as `refund › pay`. A node outside any chain has none. */
export const stepPathOf = (nodeId: string | undefined): string | undefined =>
  stepNamesIn(nodeId).join(" › ") || undefined
