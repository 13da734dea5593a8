/** Sums a look-ahead up: what becomes of the run as a whole, and why. */
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import { SuspendOnFailure } from "../../../flow/Flow/annotations.ts"
import { isOutcome } from "../../../flow/Flow/outcome.ts"
import { waitReasons } from "../../../store/entries.ts"
import { lastAttempt, type Step } from "../../../store/history.ts"
import { outermostLoopAt } from "../../../store/loops/planned.ts"
import type { Registration } from "../../runtime/code/Registry.ts"
import { staleInFamily } from "../../runtime/questions/family.ts"
import { describeStale, staleAnswers } from "../../runtime/questions/staleAnswers.ts"
import { hasSucceeded } from "../../runtime/round/Nodes.ts"
import type { Round } from "../../runtime/round/Round.ts"
import { detailOf } from "../../runtime/round/Waits.ts"
import { ifTrouble, may, never, will } from "./likelihood.ts"
import { type Consequences, type NodeEffect, nothingRuns } from "./model.ts"
import { isCall } from "./nodeKinds.ts"
import type { CallAhead, StepsAhead } from "./StepsAhead.ts"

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
    // A step of a template has no state, and is as far as its loop.
    const [id, state] = [plan.ids[at]!, states[outermostLoopAt(plan, at) ?? at]]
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
  const { dry, nodes, calls, loops, unseenFlows, states } = steps
  const [unrepeatable] = steps.unrepeatable
  const reachable = new Set(steps.reachable)
  const withdraws = dry.round.stored.waits.flatMap((wait) => {
    const { node = "", question } = detailOf(wait)
    const isOpen = wait.state === "open" && wait.reason === waitReasons.approval
    return isOpen && question && !reachable.has(node) ? [question.name] : []
  })
  const verdict = { ...outcomeOf(steps, registration), ...(unrepeatable && { message: refusedAgain(unrepeatable) }) }
  return { ...verdict, nodes, calls, loops, unseenFlows, withdraws, drawing: { plan: dry.round.nodes.plan!, states } }
}

/** A child or a next round is held back too, since it may have such a step. */
const isHeldBack = ({ from, tier }: CallAhead) => from.kind === "FlowCall" || tier === "irreversible"

/**
 * Say a question has been reworded since it was answered. The run is then held, but only at its next irreversible step,
 * and a dry run may stop before that. This corrects `found` for such a run, and gives nothing for any other.
 */
export const heldAhead = Effect.fnUntraced(function* (
  { dry, callsAhead }: StepsAhead,
  found: Consequences
): Effect.fn.Return<Consequences | undefined> {
  const held = callsAhead.filter((call) => isHeldBack(call) && call.begins.now >= may)
  const stale = held.length > 0 && (staleAnswers(dry.round)[0] ?? (yield* staleInFamily(dry.round))[0])
  if (!stale) return undefined

  const heldNodes = new Set(held.flatMap(({ from, node }) => (node ? [from.id] : [])))
  // The hold stops every step that has not begun by then.
  const effectOf = ({ mayRunNow, ...node }: NodeEffect): NodeEffect => {
    if (heldNodes.has(node.id)) return { ...node, effect: "wait" }
    return node.effect === "run" || mayRunNow ? { ...node, effect: "undecided", mayRunNow: true } : node
  }
  const calls = found.calls.filter(({ tier }) => tier !== "irreversible")
  return {
    ...found,
    outcome: held.some(({ begins }) => begins.now === will) ? "quarantined" : "undecided",
    cause: "plan_changed",
    message: `${describeStale(stale)} The run is held before its next step that cannot be undone.`,
    nodes: found.nodes.map(effectOf),
    calls: calls.map((call) => ({ ...call, will: 0, may: call.will + call.may }))
  }
})
