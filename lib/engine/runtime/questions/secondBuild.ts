/** Finds the random parts of a question, by building its plan a second time. */
import * as Exit from "effect/Exit"
import { memoize } from "effect/Function"
import { isDeepStrictEqual } from "node:util"
import { buildUnguarded } from "../../../flow/graph/build.ts"
import type { GraphNode } from "../../../flow/graph/model.ts"
import { tag } from "../../../flow/human/ask.ts"
import type { Wording } from "../../../flow/human/wording.ts"
import { attempt } from "../../../flow/interpreter/values.ts"
import type { Nodes } from "../round/Nodes.ts"
import { inputOf } from "./inputsAhead.ts"

/** The nodes of a second build. There are none if something random may reach a step, and so be paid. */
const buildAgain = memoize(({ graph, results }: Nodes): ReadonlyArray<GraphNode> => {
  const root = graph?.nodes.at(-1)?.ast
  const built = root?._tag === "FlowCall" && attempt(() => buildUnguarded(root.flow, root.payload).nodes)
  if (!graph || !built || Exit.isFailure(built)) return []
  const twins = built.value

  // A mapper may have captured a random value, which shows only once there is something to call it with.
  const hasSameResult = ({ index, children }: GraphNode): boolean => {
    const twin = twins[index]?.ast
    if (twin?._tag !== "Map") return children.every(hasSameResult)
    const again = results.has(index) && attempt(() => twin.f(results.get(children[0]!.index) as never))
    const isSame = again && Exit.isSuccess(again) && isDeepStrictEqual(again.value, results.get(index))
    return isSame && children.every(hasSameResult)
  }
  const hasSameInput = ({ ast, index, segment, input, reads }: GraphNode) => {
    const twin = twins[index]
    const isQuestion = ast._tag === "ActionCall" && ast.action.name === tag
    // An inline call's payload shows in the nodes beneath it.
    const mayDiffer = isQuestion || (ast._tag === "FlowCall" && ast.mode === "inline")
    const isSame = () => isDeepStrictEqual(input?.root, twin?.input?.root) && reads.every(hasSameResult)
    return twin?.segment === segment && (mayDiffer || isSame())
  }
  return graph.nodes.every(hasSameInput) ? twins : []
})

/** How a second build words the question at this node. */
export const secondWording = (nodes: Nodes, nodeId: string | undefined): Wording | undefined => {
  let top = nodes
  while (top.outer) top = top.outer
  const twin = nodeId === undefined ? undefined : buildAgain(top)[nodes.positionOf(nodeId) ?? -1]
  return twin && (inputOf(twin, nodes.results) as Wording | undefined)
}
