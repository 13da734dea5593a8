/** Whether a chain goes on after a step. It does not if the step gives a `Flow.done`, a handoff or a park. */
import { isOutcome } from "../../../flow/Flow/outcome.ts"
import type { GraphNode } from "../../../flow/graph/model.ts"
import { modeOf } from "../../../flow/interpreter/pages.ts"
import { type Likelihood, may, never, will } from "./likelihood.ts"
import { endsRound } from "./nodeKinds.ts"
import type { Prediction } from "./prediction.ts"

interface Walked {
  predictionOf(node: GraphNode): Prediction
  entryOf(node: GraphNode): Likelihood
}

/** The children whose value may become the node's own. */
const lastChildrenOf = ({ ast, children }: GraphNode): ReadonlyArray<GraphNode> => {
  if (ast._tag === "Branch" || ast._tag === "AndThen") return children.slice(1)
  const isAnyChild = ast._tag === "Steps" || ast._tag === "Catch" || (ast._tag === "Race" && ast.mode !== "quorum")
  return isAnyChild ? children : []
}

/** The grade of the next step's turn, once this one has succeeded. */
export const goesOnAfter = (step: GraphNode, walk: Walked): number => {
  const { result } = walk.predictionOf(step)
  if (result) return isOutcome(result.value) ? never : will
  let [mayEnd, mayGoOn] = [false, false]
  const visit = (node: GraphNode, grade: number, isLast: boolean): void => {
    const children = lastChildrenOf(node)
    const isEnding = endsRound(node) || modeOf(node) === "done"
    mayEnd ||= isEnding && grade >= may
    mayGoOn ||= !isEnding && isLast && children.length === 0 && grade > never
    for (const child of children) {
      const reached = Math.min(grade, walk.entryOf(child).ever, walk.predictionOf(child).succeeds.ever)
      visit(child, reached, isLast && child.role !== "step")
    }
  }
  visit(step, will, true)
  return !mayEnd ? will : mayGoOn ? may : never
}
