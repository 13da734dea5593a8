/**
 * A step that a deploy has put before others may fail, or end the flow, though those have begun. That is all right for
 * a question or a look-up. But after a payment the run would go on, or end, as if it had not paid.
 */
import { mayHaveActed, planChanged, type QuarantineReason, type Round, stepRef } from "./Round.ts"

/** Whether this node is in a step that an earlier walk went into, and whose chain has now ended before it. */
export const isCutOff = ({ nodes }: Round, nodeId: string): boolean =>
  [...nodes.lineOf(nodeId)].some(
    (at) => nodes.skippedSteps.has(at) && nodes.seen[nodes.plan!.nodes[at]!.parent!] !== "skipped"
  )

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
  const child = [...childAt].find(([nodeId, name]) => !reached.has(name) && isCutOff(round, nodeId))
  return child && planChanged(reason(`The child flow at ${child[0]}`))
}
