/** Say a child has paid, and a deploy moves `pay` into the parent's plan. The new node would pay again. */
import * as Effect from "effect/Effect"
import type { Step } from "../../../store/history.ts"
import { firstOf, mayHaveActed, planChanged, type QuarantineReason, type Round } from "../round/Round.ts"
import { irreversibleInChildren, type StepFilter } from "./irreversibleInChildren.ts"
import { callsThatBegin, newCalls } from "./newCalls.ts"
import { inUntakenArm } from "./replay.ts"
import { stillMakesCall } from "./stillCalled.ts"

const mayRepeat = (name: string, how: string) =>
  planChanged(`"${name}" cannot be undone and ${how}, but the plan now has a new call that may do it again.`)

/** The guard at dispatch compares this step's input exactly, so a new call with another input need not hold the run. */
const isLeftToGuard = (step: Step) => firstOf(step).code !== undefined && firstOf(step).inputDigest !== undefined

/** A call that a child's plan has lost has moved, even if it was given another input on the way. */
const mayHaveLeftChild =
  (round: Round): StepFilter =>
  async (step, place) =>
    !isLeftToGuard(step) ||
    (firstOf(step).parent === undefined &&
      !(await Effect.runPromiseWith(round.env.services)(stillMakesCall(round, place, step, true))))

/** Finds an irreversible action that has begun inside a step or another run, and that a new call may begin again. */
export const movedOut = async (round: Round): Promise<QuarantineReason | undefined> => {
  const { history, nodes } = round
  if (!history.plan || !nodes.plan) return undefined
  const gained = newCalls(history.plan, nodes)
  if (gained.length === 0) return undefined
  const isPassedBy = inUntakenArm(nodes)
  const calls = gained.filter(({ nodeId }) => !isPassedBy(nodes.positionOf(nodeId)!))
  const repeatsOf = callsThatBegin(calls)
  const inStep = [...history.steps.values()]
    .filter((step) => mayHaveActed(step) && !isLeftToGuard(step))
    .map(firstOf)
    .find(({ parent, action }) => parent !== undefined && repeatsOf(action).length > 0)
  if (inStep) return mayRepeat(inStep.action, "has begun inside a step")
  const [inChild] = [...(await irreversibleInChildren(round, calls, mayHaveLeftChild(round))).values()].flat()
  return inChild === undefined ? undefined : mayRepeat(inChild, "may have begun inside a child flow")
}
