import { useQuery } from "@tanstack/react-query"
import type { NodeDetail, NodeStep } from "../../../lib/api/client.ts"
import { runQueries } from "../queries.ts"
import { awaited } from "../useRunValues.ts"

const awaiting = (step: NodeStep, words: string): NodeStep => ({
  ...step,
  ...(step.inputOmitted && { inputOmitted: words }),
  attempts: step.attempts.map((attempt) => (attempt.outcomeOmitted ? { ...attempt, outcomeOmitted: words } : attempt))
})

/** A brief node's steps with their large values, which are fetched again only when an attempt begins or ends. */
export const useWholeSteps = (runId: string, round: number, node: NodeDetail): ReadonlyArray<NodeStep> => {
  const progress = node.steps.map(({ attempts }) => `${attempts.at(-1)?.attempt} ${attempts.at(-1)?.state}`).join()
  const enabled = node.abridged === true
  const { data, error } = useQuery({ ...runQueries.wholeNode(runId, round, node.id, progress), enabled })
  if (!enabled) return node.steps
  return node.steps.map((brief) => {
    const whole = data?.steps.find(({ key }) => key === brief.key)
    if (!whole) return awaiting(brief, awaited(error))
    // The log of an attempt that has not ended is fresher in the brief.
    const attempts = brief.attempts.map(
      (attempt) =>
        (attempt.outcomeOmitted && whole.attempts.find((other) => other.attempt === attempt.attempt)) || attempt
    )
    return { ...whole, attempts }
  })
}
