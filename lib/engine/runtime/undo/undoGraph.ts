/** Finds an owed undo in the loaded code's plan, and makes it a plan of its own. */
import * as Exit from "effect/Exit"
import { buildUndo } from "../../../flow/graph/build.ts"
import { subtreeOf } from "../../../flow/graph/gates.ts"
import type { Graph, GraphNode } from "../../../flow/graph/model.ts"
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

/** The `Undo` node around the same calls. Its address may have moved since the round ran. */
const findUndoNode = ({ walk, placed }: Recalled, owed: OwedUndo, allOwed: ReadonlyArray<OwedUndo>) => {
  const [first] = owed.calls
  if (first === undefined) return walk.graph.nodes.find(({ id, kind }) => kind === "Undo" && id === owed.node)
  const own = new Set(owed.calls.map((id) => placed.get(id)))
  const recorded = new Set(placed.values())
  const around: Array<GraphNode> = []
  for (let at = placed.get(first); at; at = at.parent) {
    if (at.role !== "undoable") continue
    const calls = within(at).filter((node) => recorded.has(node))
    if (calls.length === own.size && calls.every((node) => own.has(node))) around.unshift(at.parent!)
  }
  if (around.length < 2) return around[0]
  // Several undos around the very same calls are paired from the outermost in.
  const alike = allOwed.filter(({ calls }) => calls[0] === first && calls.length === owed.calls.length)
  return around.find(({ id }) => id === owed.node) ?? around[alike.indexOf(owed)]
}

/** The graph has the ids that the undo has on record, so its keys stay the same whatever moves around it. */
export const undoGraph = (recalled: Recalled, owed: OwedUndo, allOwed: ReadonlyArray<OwedUndo>): UndoGraph => {
  const { walk } = recalled
  const node = findUndoNode(recalled, owed, allOwed)
  if (!node) return lost(walk.refusal?.message ?? "The code that is loaded now has no undo around the same steps.")
  const [source, arm] = [node.children[0]!, node.children[1]!]
  const exit = walk.settledOf(source)?.exit
  if (!exit || Exit.isFailure(exit)) {
    const hasReadAll = owed.calls.every((id) => !walk.isOpen(recalled.placed.get(id)!))
    if (!owed.isCertain && hasReadAll && !walk.refusal) return { _tag: "NotOwed" }
    return lost(
      walk.refusal?.message ?? "Its result can no longer be read from the record by the code that is loaded now."
    )
  }
  const inside = new Set(within(arm))
  const outerResults = new Map<string, unknown>()
  for (const read of [...inside].flatMap(({ reads }) => reads.filter((other) => !inside.has(other)))) {
    const result = walk.resultOf(read)
    if (!result) return lost(`It now reads the result of "${read.id}", which is not on record.`)
    outerResults.set(read.id, result.value)
  }
  const ast = walk.undoToRun(arm)
  if (!ast) return lost(walk.refusal!.message)
  return { _tag: "Found", graph: buildUndo(arm, ast, `${owed.node}.undo`, outerResults) }
}
