import type { GraphNode } from "../../lib/api/client.ts"
import { humanize } from "../text/words.ts"
import { lookOf, nodeTitle } from "./nodeLook.ts"
import { memberNames, stepsOf, withSkips } from "./tree.ts"

/** Finds the nodes whose title, action, member name or state holds every word of a query. An exact name comes first. */
export const searchOf = (plan: ReadonlyArray<GraphNode>, everything: boolean, names?: ReadonlyMap<string, string>) => {
  const members = memberNames(plan)
  const nodes = withSkips(plan)
  const entries = (everything ? nodes : stepsOf(nodes)).map((node) => {
    const [title, name] = [nodeTitle(node, names?.get(node.id)), members.get(node.id)]
    const member = name && humanize(name)
    const terms = [title, name, member, node.action, lookOf(node).label].map((term) => term?.toLowerCase())
    return { node, title, member, terms, text: terms.join(" ") }
  })
  return (query: string) => {
    const whole = query.trim().toLowerCase()
    const words = whole.split(/\s+/)
    return entries
      .filter(({ node, text }) => node.id === query || words.every((word) => text.includes(word)))
      .toSorted((a, b) => Number(b.terms.includes(whole)) - Number(a.terms.includes(whole)))
  }
}
