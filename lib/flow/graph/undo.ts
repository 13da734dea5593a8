/** What an undo may not hold. */
import { GraphBuildError } from "../../plan/GraphBuildError.ts"
import { subtreeOf } from "./gates.ts"
import type { GraphNode } from "./model.ts"

const objectionTo = ({ ast }: GraphNode): string | undefined => {
  if (ast._tag === "Undo") {
    return "has an undo of its own, but an undo is never undone. Leave that out, or move it into a child flow."
  }
  if (ast._tag === "FlowCall" && ast.mode === "handoff") {
    return `hands off to "${ast.flow._tag}", but its run has no more rounds. Call that flow with .child.`
  }
  return ast._tag === "Succeed" && ast.outcome === "park"
    ? "has a Flow.park, which it could never get past. Wait with a question, a signal or a sleep."
    : undefined
}

/** Throws unless the undo, which is built in full, can run to its end. */
export const checkUndo = (arm: GraphNode): void => {
  for (const node of subtreeOf(arm, { childrenOf: ({ children }) => children })) {
    const objection = objectionTo(node)
    if (objection === undefined) continue
    const message = `The undo at "${arm.id}" ${objection}`
    throw new GraphBuildError({ code: "invalid_undo", node: node.id, path: [], message })
  }
}
