/** Sums a look-ahead up: what becomes of the run as a whole, and why. */
import * as Context from "effect/Context"
import * as Exit from "effect/Exit"
import { SuspendOnFailure } from "../../../flow/Flow/annotations.ts"
import { isOutcome } from "../../../flow/Flow/outcome.ts"
import { waitReasons } from "../../../store/entries.ts"
import { lastAttempt, type Step } from "../../../store/history.ts"
import type { Registration } from "../../runtime/code/LoadedCode.ts"
import { hasSucceeded } from "../../runtime/round/Nodes.ts"
import type { Round } from "../../runtime/round/Round.ts"
import { detailOf } from "../../runtime/round/Waits.ts"
import { ifTrouble, never, will } from "./likelihood.ts"
import { type Consequences, type NodeEffect, nothingRuns } from "./model.ts"
import type { StepsAhead } from "./StepsAhead.ts"
import { isCall } from "./nodeKinds.ts"

export type Verdict = Pick<Consequences, "outcome" | "cause" | "message">

const recordedEffect = (step: Step | undefined): NodeEffect["effect"] => {
  const last = step && lastAttempt(step)
  if (last?.state === "outcome") return last.data.retryAt === undefined ? "replay" : "wait"
  const isCutOff = last?.state === "unknown" || (last?.state === "started" && last.data.tier === "irreversible")
  return isCutOff ? "undecided" : "wait"
}

/** For a run that would get nowhere, drawn from its record alone. */
export const standingStill = ({ history: { plan, nodes, steps }, stepAt }: Round, verdict: Verdict): Consequences => {
  if (!plan) return { ...nothingRuns, ...verdict }
  const unknownAt = new Set(
    [...steps.values()].flatMap((step) => (recordedEffect(step) === "undecided" ? [step.nodeId] : []))
  )
  const states = plan.ids.map((id) => nodes.get(id))
  const effects = plan.nodes.flatMap((node, at): ReadonlyArray<NodeEffect> => {
    const [id, state] = [plan.ids[at]!, states[at]]
    const { action, tier } = node
    if (action === undefined || !isCall(node) || state === "skipped") return []
    const hasSettled = hasSucceeded(state) || state === "failed"
    const effect = unknownAt.has(id) ? "undecided" : hasSettled ? "replay" : recordedEffect(stepAt.get(id))
    return effect === "wait" && verdict.outcome === "fails" ? [] : [{ id, action, effect, ...(tier && { tier }) }]
  })
  return { ...nothingRuns, ...verdict, nodes: effects, drawing: { plan, states } }
}

const wayOn = "To go on, cancel the run and retry it from a step."

const refusedAgain = (action: string) =>
  `"${action}" has failed inside a step. It cannot be undone and has no idempotency key, so it is not tried ` +
  `again, and the step fails if it comes to it. ${wayOn}`

const outcomeOf = ({ dry, ahead, hasProgress }: StepsAhead, { flow }: Registration): Verdict => {
  const { succeeds, fails } = ahead.ending
  const parks = hasProgress ? "waits" : "parks_again"
  const root = dry.round.nodes.exits!.get(ahead.walk.root.id)
  if (root && Exit.isSuccess(root) && isOutcome(root.value) && root.value._tag === "Park") {
    return { outcome: parks, message: "The flow takes the same path to Flow.park." }
  }
  if (succeeds.now === will) return { outcome: "completes" }
  if (fails.now === will) {
    const message = `It comes to a failure that no new attempt can mend. ${wayOn}`
    return Context.get(flow.annotations, SuspendOnFailure) ? { outcome: parks, message } : { outcome: "fails" }
  }
  const mustWait = Math.max(succeeds.now, fails.now) <= ifTrouble && succeeds.ever > never
  return { outcome: hasProgress && !mustWait ? "undecided" : parks }
}

/** For a run that would go on. */
export const goingOn = (steps: StepsAhead, registration: Registration): Consequences => {
  const { dry, nodes, calls, unseenFlows, states } = steps
  const [unrepeatable] = steps.unrepeatable
  const reachable = new Set(nodes.map(({ id }) => id))
  const withdraws = dry.round.stored.waits.flatMap((wait) => {
    const { node = "", question } = detailOf(wait)
    const isOpen = wait.state === "open" && wait.reason === waitReasons.approval
    return isOpen && question && !reachable.has(node) ? [question.name] : []
  })
  const verdict = { ...outcomeOf(steps, registration), ...(unrepeatable && { message: refusedAgain(unrepeatable) }) }
  return { ...verdict, nodes, calls, unseenFlows, withdraws, drawing: { plan: dry.round.nodes.plan!, states } }
}
