/** Questions about a plan's tree, whose nodes come with children before their parents. */
import type { GraphNode } from "../../lib/api/client.ts"

type Plan = ReadonlyArray<GraphNode>

/** Whether a node has a card of its own when plumbing is folded away. A value has one only if it failed or has a name. */
export const isStep = ({ kind, mode, state, role }: GraphNode, firstChild: GraphNode | undefined) => {
  if (kind === "ForEach") return true
  if (!firstChild)
    return kind !== "All" && (kind !== "Succeed" || mode === "park" || role === "step" || state === "failed")
  const hasFailed = state === "failed" && (firstChild.state === "built" || firstChild.state === "replayed")
  return kind === "Map" && (hasFailed || (role === "step" && firstChild.kind === "Succeed"))
}

export const stepsOf = (plan: Plan) => {
  const firstChildren = new Map(plan.toReversed().map((node) => [node.parent, node]))
  return plan.filter((node) => isStep(node, firstChildren.get(node.id)))
}

export const isPlumbing = (plan: Plan, id: string) => {
  const node = plan.find((other) => other.id === id)
  return (
    node !== undefined &&
    // It stands for its item, which the card of its loop shows.
    node.role !== "each" &&
    !isStep(
      node,
      plan.find(({ parent }) => parent === id)
    )
  )
}

export const ancestorsOf = (plan: Plan, id: string) => {
  const line = [id]
  for (const node of plan) if (node.id === line.at(-1) && node.parent !== undefined) line.push(node.parent)
  return line.slice(1)
}

/** The name of the nearest parallel member that each node is, or lies in. */
export const memberNames = (plan: Plan) => {
  const names = new Map<string | undefined, string | undefined>()
  for (const { id, name, parent } of plan.toReversed()) names.set(id, name ?? names.get(parent))
  return names
}

/** Marks whatever lies inside a path not taken. */
export const withSkips = (plan: Plan) => {
  const skipped = new Set<string | undefined>()
  return plan
    .toReversed()
    .map((node): GraphNode => {
      const state = node.state === "pending" && skipped.has(node.parent) ? "skipped" : node.state
      if (state === "skipped") skipped.add(node.id)
      return state === node.state ? node : { ...node, state }
    })
    .toReversed()
}
