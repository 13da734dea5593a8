/** Whether a timer, a signal or a question that the walk has yet to come to would hold it up. */
import * as Exit from "effect/Exit"
import * as Predicate from "effect/Predicate"
import type { GraphNode } from "../../../flow/graph/model.ts"
import { asksForItself, nthAddress } from "../../../flow/human/address.ts"
import { deferred as answerTo } from "../../../flow/human/answer.ts"
import { WaitFor } from "../../../flow/index.ts"
import type { StepKind } from "../../../plan/stepKind.ts"
import type { StoredExit } from "../../../store/entries.ts"
import type { WaitState } from "../../../store/write/changes.ts"
import { detailOf, type Waits } from "../../runtime/round/Waits.ts"
import { endingWith, type Prediction, predictions } from "./prediction.ts"
import type { PlanCall } from "./walkAhead.ts"

type Input = Readonly<Record<string, unknown>>

const ofSleep = ({ millis, until }: Input, waits: Waits) => {
  const left = typeof until === "number" ? until - waits.now() : millis
  if (typeof left !== "number") return predictions.mayWait
  return left > 0 ? predictions.wait : predictions.step
}

/** A signal that came early has been kept. */
const ofSignal = ({ name }: Input, waits: Waits) => {
  if (typeof name !== "string") return predictions.mayWait
  const wait = waits.get(WaitFor.deferred(name).name)
  if (wait?.state !== "done") return predictions.wait
  const exit = JSON.parse(wait.exit!) as StoredExit
  return exit._tag === "Success" ? endingWith(Exit.succeed(exit.value)) : predictions.failure
}

/** The id of the body or the named step that a node is written in. Each call of a sub-flow has its own. */
const bodyOf = (node: GraphNode): string => {
  let body = node
  while (!asksForItself(body) && body.parent) body = body.parent
  return body.id
}

/** A call shares the answer to an equal question of its own body. Any other is asked for itself. */
const ofQuestion = ({ name, prompt, timeoutMs = Infinity }: Input, waits: Waits, node: GraphNode) => {
  if (typeof name !== "string" || typeof timeoutMs !== "number" || timeoutMs <= 0) return predictions.mayWait
  const mayShare = (wait: WaitState) => {
    const { question, node: asker = "" } = detailOf(wait)
    return (
      question?.name === name &&
      (typeof prompt !== "string" || question.prompt === prompt) &&
      `${asker}.`.startsWith(`${bodyOf(node)}.`)
    )
  }
  for (let occurrence = 1, wait; (wait = waits.get(answerTo(nthAddress(name, occurrence), 1).name)); occurrence++) {
    if (wait.state === "done" && mayShare(wait)) return predictions.mayWait
  }
  return predictions.wait
}

const systemActions = new Map<StepKind, (input: Input, waits: Waits, node: GraphNode) => Prediction>([
  ["timer", ofSleep],
  ["signal", ofSignal],
  ["question", ofQuestion],
  ["pollExhausted", () => predictions.failure]
])

/** Gives nothing for any other action. */
export const predictSystemAction = ({ node, input }: PlanCall, waits: Waits): Prediction | undefined =>
  node.ast._tag === "ActionCall"
    ? systemActions.get(node.ast.action.kind)?.(Predicate.isObject(input) ? input : {}, waits, node)
    : undefined
