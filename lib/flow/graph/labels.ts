/** The words that stand for a decision in the graph. */
import { isWhen } from "../../plan/decisions.ts"
import { partsOfText } from "../../plan/text.ts"
import type { PlanNode } from "./PlanNode.ts"
import { refusal } from "./slots.ts"

const longestLabel = 200

/** A condition that is a step's result, or a field of it, reads as its author wrote it: `review.approved?`. */
const subjectOf = ({ children: [subject] }: PlanNode): string | undefined => {
  const [read] = subject?.reads ?? []
  const root = subject?.input?.root
  if (subject?.kind !== "Succeed" || read?.role !== "step") return undefined
  return root?._tag === "Reference" ? `${[read.name, ...root.reference.path].join(".")}?` : undefined
}

/** The label of a node whose children have been built. */
export const labelOf = (node: PlanNode): string | undefined => {
  const given = "label" in node.ast ? node.ast.label : undefined
  if (given === undefined) return isWhen(node.ast) ? subjectOf(node) : undefined
  if (typeof given === "string") return given.slice(0, longestLabel).toWellFormed() || undefined
  const advice = partsOfText(given) ? " It is drawn before the flow runs, so it cannot be a Node.text." : ""
  throw refusal(node, "invalid_continuation", `The label of "${node.id}" must be a plain string.${advice}`)
}
