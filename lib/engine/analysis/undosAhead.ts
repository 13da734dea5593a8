/** The undos that a run has yet to begin. */
import type { GraphNode } from "../../flow/graph/model.ts"
import { subtreeOf } from "../../flow/graph/gates.ts"
import type { Reader } from "../../store/Reader.ts"
import { readUndoneRound } from "../runtime/undo/UndoneRounds.ts"
import { may } from "./lookAhead/likelihood.ts"
import type { UndoAhead } from "./lookAhead/model.ts"
import { actionOf, flowOf } from "./lookAhead/nodeKinds.ts"
import type { RoundPrediction } from "./lookAhead/predictRound.ts"
import { isUsers } from "./recorded.ts"

/** A long loop may owe more than anyone would read. */
export const mostUndosListed = 200

/**
 * Newest first: those that follow the one in hand if the run is undoing, and otherwise those that it would run if it
 * failed or were cancelled now. It stops once it has more than `mostUndosListed`.
 */
export const findUndosAhead = async (
  reader: Reader,
  run: { readonly no: number; readonly round: number }
): Promise<ReadonlyArray<UndoAhead>> => {
  const { undoing } = await reader.opening(run.no, run.round)
  const ahead: Array<UndoAhead> = []
  for (let round: number | undefined = undoing?.round ?? run.round; round !== undefined;) {
    const { opening, owed, places } = await readUndoneRound(reader, run.no, round)
    const first = round === undoing?.round && undoing.node !== undefined ? places.get(undoing.node)! + 1 : 0
    for (const { node, action, undoAction, isCertain } of owed.slice(first)) {
      if (isCertain || undoing) ahead.push({ round, node, action, undoAction })
      if (ahead.length > mostUndosListed) return ahead
    }
    round = opening.undosIn
  }
  return ahead
}

const calleesIn = (top: GraphNode) =>
  [...subtreeOf(top, { childrenOf: ({ children }) => children })]
    .toSorted((a, b) => a.index - b.index)
    .flatMap((node) => actionOf(node)?.name ?? flowOf(node)?._tag ?? [])
    .filter((action) => isUsers({ action }))

/** The undos that a look-ahead would come to owe, newest first. */
export const undosToBeOwed = ({ walk, reachOf }: RoundPrediction, round: number): ReadonlyArray<UndoAhead> =>
  walk.graph.nodes.toReversed().flatMap((node) => {
    if (node.kind !== "Undo" || walk.assume.exitOf?.(node)) return []
    const [source, arm] = [node.children[0]!, node.children[1]!]
    if (Math.min(reachOf(source).now, walk.predictionOf(source).succeeds.now) < may) return []
    return [{ round, node: node.id, action: calleesIn(source).at(-1), undoAction: calleesIn(arm)[0] }]
  })
