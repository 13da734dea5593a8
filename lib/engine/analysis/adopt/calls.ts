/** What a node of the current plan calls, and what it would get from a recorded step or child. */
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import { subtreeOf } from "../../../flow/graph/gates.ts"
import type { GraphNode } from "../../../flow/graph/model.ts"
import { always, type Moment } from "../../../flow/interpreter/verdict.ts"
import { loopAction } from "../../../plan/itemIds.ts"
import { lastAttempt } from "../../../store/history.ts"
import type { Call } from "../../runtime/round/carried.ts"
import { readExit } from "../../values/exits.ts"
import { actionOf, flowOf, isHandoff } from "../lookAhead/nodeKinds.ts"
import { endingWith, type Prediction, predictions } from "../lookAhead/prediction.ts"
import { type BegunLoop, type BegunWork, hasFailed } from "./record.ts"

const childOf = (node: GraphNode) => (isHandoff(node) ? undefined : flowOf(node))

/** What a node calls, if it is a step, a child or a loop. */
export const calleeOf = (node: GraphNode): Call | undefined => {
  if (node.kind === "ForEach") return { action: loopAction }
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
export type Unfit = "result_unfit" | "declaration_changed" | "removed"

/** The calls in the template of a loop, at any depth, in the order of the plan. */
export const callsOfTemplate = ({ children }: GraphNode): ReadonlyArray<GraphNode> =>
  [...subtreeOf(children[1]!, { childrenOf: (node) => node.children })]
    .filter((node) => actionOf(node) ?? childOf(node))
    .toSorted((a, b) => a.index - b.index)

/** A loop over the same list is another loop if it is somewhere else, and calls nothing that the recorded one did. */
const replayLoopAt = (node: GraphNode, item: BegunWork, { calls }: BegunLoop): Prediction | Unfit => {
  const names = new Set(callsOfTemplate(node).map((call) => calleeOf(call)!.action))
  if (node.id !== item.nodeId && calls.length > 0 && !calls.some(({ action }) => names.has(action!))) return "removed"
  if (!item.result) return { ...predictions.wait, moment: stillOpen }
  return hasFailed(item) ? predictions.failure : predictions.success
}

/** What the node would get from this step or child, or why it can take nothing from it. */
export const replayAt = Effect.fnUntraced(function* (
  node: GraphNode,
  item: BegunWork
): Effect.fn.Return<Prediction | Unfit> {
  const { result, step, loop } = item
  if (loop) return replayLoopAt(node, item, loop)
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
