/** Packs a graph into the form that `expandGraph` unpacks. */
import { memoize } from "effect/Function"
import type { ReadGraph } from "../../operator/graph/graph.ts"
import type { KnownPlan } from "../../operator/graph/plans.ts"
import { present } from "../../operator/present.ts"
import { type CompactGraph, type CompactPlan, GraphEdge, NodeState } from "../definition/index.ts"

const packPlan = memoize(({ digest, nodes, edges }: KnownPlan): CompactPlan => {
  const shapes = new Map<string, number>()
  const shapeOf = nodes.map(({ kind, action, role, mode, tier, label }) => {
    const shape = JSON.stringify(present({ kind, action, role, mode, tier, label }))
    return shapes.get(shape) ?? shapes.set(shape, shapes.size).size - 1
  })
  return {
    digest,
    segments: nodes.map(({ segment }) => segment),
    parents: nodes.map(({ parent }, position) => (parent ?? position) - position).join(),
    shapeOf: shapeOf.join(),
    shapes: [...shapes.keys()].map((shape) => JSON.parse(shape) as CompactPlan["shapes"][number]),
    edges: edges.flatMap(([from, to, reason]) => [from, to, GraphEdge.fields.reason.literals.indexOf(reason)]).join()
  }
})

export const packGraph = (
  { about, plan, stored, states, facts, children, interrupted }: ReadGraph,
  have: string | undefined
): CompactGraph => ({
  ...about,
  ...(have !== plan.digest && { plan: packPlan(stored) }),
  ...(facts.size > 0 && { loops: [...facts] }),
  states: states.map((state) => NodeState.literals.indexOf(state)).join(""),
  ...(interrupted.size > 0 && { interrupted: plan.ids.flatMap((id, at) => (interrupted.has(id) ? [at] : [])) }),
  children:
    children.size === 0
      ? []
      : plan.ids.flatMap((id, at) => (children.has(id) ? [[at, children.get(id)!] as const] : []))
})
