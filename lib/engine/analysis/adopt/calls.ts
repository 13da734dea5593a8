/** What a node of the current plan calls, and what it would get from a recorded step or child. */
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import type { GraphNode } from "../../../flow/graph/model.ts"
import { always, type Moment } from "../../../flow/interpreter/verdict.ts"
import { lastAttempt } from "../../../store/history.ts"
import type { Call } from "../../runtime/round/carried.ts"
import { readExit } from "../../values/exits.ts"
import { actionOf, flowOf, isHandoff } from "../lookAhead/nodeKinds.ts"
import { endingWith, type Prediction, predictions } from "../lookAhead/prediction.ts"
import type { BegunWork } from "./record.ts"

const childOf = (node: GraphNode) => (isHandoff(node) ? undefined : flowOf(node))

/** What a node calls, if it is a step or a child. */
export const calleeOf = (node: GraphNode): Call | undefined => {
  const [action, flow] = [actionOf(node), childOf(node)]
  return action ? { action: action.name } : flow && { action: flow._tag, child: true }
}

export const calleeKey = ({ action, child }: Call): string => `${child ? "child" : "step"}/${action}`

export const callKey = (call: Call): string => `${call.inputDigest}/${calleeKey(call)}`

/** A call of the current plan that the run may come to. It has no `inputDigest` if its input is not known yet. */
export interface ReachableCall extends Call {
  readonly node: GraphNode
  /** It waits for something that the run has begun and not finished, so the run cannot have come this far. */
  readonly isBehindOpenStep: boolean
}

/** The moment at which an unfinished step ends. It is the latest of all, so whatever waits for the step gets it too. */
export const stillOpen: Moment = [Infinity, 1]

/** Why a node that makes the same call can take nothing from a step. */
export type Unfit = "result_unfit" | "declaration_changed"

/** What the node would get from this step or child, or why it can take nothing from it. */
export const replayAt = Effect.fnUntraced(function* (
  node: GraphNode,
  { result, step }: BegunWork
): Effect.fn.Return<Prediction | Unfit> {
  const action = actionOf(node)
  if (result === "damaged") return endingWith(Exit.die("The recorded outcome is damaged"), always)
  if (result) {
    let fits = true
    const exit = yield* readExit(result.exit, action ?? childOf(node)!, (error) => {
      fits = false
      return Effect.die(error)
    })
    return fits ? endingWith(exit, result.moment) : "result_unfit"
  }
  const last = step && lastAttempt(step)
  // Other code must not go on with an attempt that has begun.
  const isChanged =
    last &&
    last.state !== "outcome" &&
    (last.data.tier !== action!.tier || last.data.version !== action!.implementationVersion)
  return isChanged ? "declaration_changed" : { ...predictions.wait, moment: stillOpen }
})
