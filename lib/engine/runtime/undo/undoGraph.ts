/** Finds an owed undo in the loaded code's plan, and makes it a plan of its own. */
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import { memoize } from "effect/Function"
import { buildUndo } from "../../../flow/graph/build.ts"
import { subtreeOf } from "../../../flow/graph/gates.ts"
import type { Graph, GraphNode } from "../../../flow/graph/model.ts"
import { undoSegment } from "../../../plan/undoIds.ts"
import { locate } from "../../../store/loops/planned.ts"
import type { OwedUndo } from "./owedUndos.ts"
import type { Recalled } from "./recall.ts"

export type UndoGraph =
  | { readonly _tag: "Found"; readonly graph: Graph }
  /** The node that it would undo did not succeed after all. */
  | { readonly _tag: "NotOwed" }
  /** `why` is a sentence about the loaded code. */
  | { readonly _tag: "Lost"; readonly why: string }

const lost = (why: string): UndoGraph => ({ _tag: "Lost", why })

const within = (top: GraphNode) => [...subtreeOf(top, { childrenOf: ({ children }) => children })]

const nodesById = memoize(({ nodes }: Graph) => new Map(nodes.map((node) => [(node.original ?? node).id, node])))
const nodesOnRecord = memoize(({ placed }: Recalled) => new Set(placed.values()))

/** The results of the innermost item that the undo is in, or else those of the round. */
const resultsAround = Effect.fnUntraced(function* (round: Recalled, owed: OwedUndo) {
  const { record } = round
  const { indexes } = locate(record.work.plan, owed.node)
  const loops: Array<string> = []
  let at = indexes.length > 0 ? nodesById(round.graph).get(record.plannedNow(owed.calls[0] ?? owed.node)) : undefined
  for (; at; at = at.parent) if (at.role === "each") loops.unshift(at.parent!.id)
  let around: Recalled | undefined = loops.length === indexes.length ? round : undefined
  for (const [depth, loop] of loops.entries()) {
    if (around) around = yield* around.item(nodesById(around.graph).get(loop)!, indexes[depth]!)
  }
  return around
})

/** The `Undo` node around the same calls. Its address may have moved since the round ran. */
const findUndoNode = (recalled: Recalled, owed: OwedUndo) => {
  const { graph, placed, record } = recalled
  const [first] = owed.calls
  if (first === undefined) {
    const node = nodesById(graph).get(record.plannedNow(owed.node))
    return node?.kind === "Undo" ? node : undefined
  }
  const own = new Set(owed.calls.map((id) => placed.get(id)))
  const around: Array<GraphNode> = []
  for (let at = placed.get(first); at && at !== recalled.walk.root; at = at.parent) {
    if (at.role !== "undoable") continue
    const calls = within(at).filter((node) => nodesOnRecord(recalled).has(node))
    if (calls.length === own.size && calls.every((node) => own.has(node))) around.push(at.parent!)
  }
  return around[owed.depth]
}

/** The graph has the ids that the undo has on record, so its keys stay the same whatever moves around it. */
export const undoGraph = Effect.fnUntraced(function* (round: Recalled, owed: OwedUndo): Effect.fn.Return<UndoGraph> {
  const recalled = yield* resultsAround(round, owed)
  if (!recalled) return lost("The code that is loaded now does not give its loop the same list.")
  const { walk, placed } = recalled
  const node = findUndoNode(recalled, owed)
  if (!node) return lost(walk.refusal?.message ?? "The code that is loaded now has no undo around the same steps.")
  const [source, arm] = [node.children[0]!, node.children[1]!]
  const exit = walk.settledOf(source)?.exit
  if (!exit || Exit.isFailure(exit)) {
    const isRead = (id: string) => !walk.isOpen(placed.get(id)!) || round.record.work.calls.get(id)?.succeeds !== "yes"
    if (!owed.isCertain && owed.calls.every(isRead) && !walk.refusal) return { _tag: "NotOwed" }
    return lost(walk.refusal?.message ?? "The code that is loaded now cannot read the step's result from the record.")
  }
  const inside = new Set(within(arm))
  const outerResults = new Map<string, unknown>()
  for (const read of [...inside].flatMap(({ reads }) => reads.filter((other) => !inside.has(other)))) {
    const result = walk.resultOf(read)
    if (!result) return lost(`It now reads the result of "${read.id}", which is not on record.`)
    outerResults.set((read.original ?? read).id, result.value)
  }
  const ast = walk.undoToRun(arm)
  if (!ast) return lost(walk.refusal!.message)
  return { _tag: "Found", graph: buildUndo(arm.original ?? arm, ast, owed.node + undoSegment, outerResults) }
})
