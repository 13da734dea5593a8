/**
 * A step that a deploy has put before others may fail, or end the flow, though those have begun. That is all right for
 * a question or a look-up. But after a payment the run would go on, or end, as if it had not paid.
 */
import { subtreeOf } from "../../../flow/graph/gates.ts"
import { type Loop, mayHaveActed, planChanged, type QuarantineReason, type Round, stepRef } from "./Round.ts"

/** Whether this node is in a step that an earlier walk went into, and whose chain has now ended before it. */
export const isCutOff = ({ nodes }: Round, nodeId: string): boolean =>
  [...nodes.lineOf(nodeId)].some(
    (at) => nodes.skippedSteps.has(at) && nodes.seen[nodes.plan!.nodes[at]!.parent!] !== "skipped"
  )

/** Its finished items are not in memory, so it goes by whether its template has an irreversible step or a child. */
const mayHaveActedIn = ({ recorded }: Loop, nodeId: string, { nodes }: Round): boolean => {
  const template = nodes.nodeAt(nodeId)?.children[1]
  const inside = template ? [...subtreeOf(template, { childrenOf: ({ children }) => children })] : []
  const hasChild = inside.some(({ ast }) => ast._tag === "FlowCall" && ast.mode === "child")
  const hasPayment = inside.some(({ ast }) => ast._tag === "ActionCall" && ast.action.tier === "irreversible")
  return recorded.total > 0 && (recorded.progress.hasActed || hasChild || hasPayment)
}

/** Holds a run that has passed by an irreversible step or a child in this way. */
export const cutOffWork = (round: Round): QuarantineReason | undefined => {
  const { nodes, history, stepAt, childAt, reached } = round
  if (nodes.skippedSteps.size === 0) return undefined
  const reason = (subject: string) => `${subject} has begun, but a step that now comes before it has ended the chain.`
  for (const step of history.steps.values()) {
    const own = step.kind === "user" && mayHaveActed(step) && stepAt.get(step.nodeId ?? "")
    if (!own || reached.has(own.key) || !isCutOff(round, step.nodeId!)) continue
    return planChanged(reason(`"${stepRef(step).action}" cannot be undone and`), [stepRef(own)])
  }
  for (const [nodeId, loop] of round.loops) {
    if (!loop.isReached && isCutOff(round, nodeId) && mayHaveActedIn(loop, nodeId, round))
      return planChanged(reason(`The loop at ${nodeId}`))
  }
  const child = [...childAt].find(([nodeId, name]) => !reached.has(name) && isCutOff(round, nodeId))
  return child && planChanged(reason(`The child flow at ${child[0]}`))
}
