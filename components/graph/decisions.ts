/** Words for a plan's decisions. A plan does not hold a condition, only where the value that it tests comes from. */
import type { GraphEdge, GraphNode } from "../../lib/api/client.ts"
import { humanize } from "../text/words.ts"
import { isQuestion, isSignal, nodeTitle } from "./nodeLook.ts"

/** The one call that a value comes from. A constant comes from none. */
type Origin = GraphNode | "several" | undefined

const both = (a: Origin, b: Origin): Origin => (a && b && a !== b ? "several" : (a ?? b))

const describe = (origin: NonNullable<Origin>, names: ReadonlyMap<string, string> | undefined) => {
  if (origin === "several") return "the results of several steps"
  const name = names?.get(origin.id)
  if (isQuestion(origin)) return name === undefined ? "the person’s answer" : `the answer to “${humanize(name)}”`
  if (isSignal(origin)) return name === undefined ? "the signal" : `the signal “${name}”`
  return `the result of “${nodeTitle(origin)}”`
}

/** A label for each decision that goes by a step, by node id. `names` has those of questions and signals. */
export const decisionLabels = (
  nodes: ReadonlyArray<GraphNode>,
  edges: ReadonlyArray<GraphEdge>,
  names?: ReadonlyMap<string, string>
) => {
  const labels = new Map<string, string>()
  if (!nodes.some(({ kind }) => kind === "Branch")) return labels
  const reads = new Map<string, Array<string>>()
  for (const { from, to, reason } of edges) {
    if (reason === "value") (reads.get(to) ?? reads.set(to, []).get(to)!).push(from)
  }
  // A node comes after its children, and after all that it reads.
  const origins = new Map<string | undefined, Origin>()
  for (const node of nodes) {
    const { id, kind, parent, role } = node
    if (node.action !== undefined) origins.set(id, node)
    if (kind === "Succeed")
      origins.set(
        id,
        reads
          .get(id)
          ?.map((read) => origins.get(read))
          .reduce(both)
      )
    const origin = origins.get(id)
    if (role === "subject" && origin) labels.set(parent!, `Decide by ${describe(origin, names)}`)
    if (role !== "first" && role !== "step" && role !== "undo") origins.set(parent, both(origins.get(parent), origin))
  }
  return labels
}
