/** An undo runs in a round of its own, with the addresses that it has in the round that it undoes. This shows it there. */
import * as Effect from "effect/Effect"
import { undoSegment } from "../../plan/undoIds.ts"
import type { RunRow } from "../../store/queries/runs.ts"
import type { BegunUndo } from "../../store/queries/undos.ts"
import { begunUndos } from "../run/undos.ts"
import type { ShownState } from "./nodeStates.ts"

/** Past this many, an undo that has run is drawn as done without a look at its steps. */
const mostRead = 100

const isInside = (nodeId: string, { node }: BegunUndo) => `${nodeId}.`.startsWith(`${node}${undoSegment}.`)

/** The round that ran the undo which this node is part of, if that has begun. */
export const ownRoundOf = (run: RunRow, round: number, nodeId: string) =>
  Effect.map(begunUndos(run), (undos) => undos.find((undo) => undo.round === round && isInside(nodeId, undo))?.ownRound)

interface OpenedUndo {
  readonly plan: { readonly ids: ReadonlyArray<string> }
  readonly stateOf: (id: string) => ShownState
  readonly children: ReadonlyMap<unknown, string>
}

/** The states of the nodes in those undos of a round that `ids` has, with their children and the undos that were skipped. */
export const readUndoStates = Effect.fnUntraced(function* <E, R>(
  run: RunRow,
  round: number,
  ids: ReadonlyArray<string>,
  open: (ownRound: number) => Effect.Effect<OpenedUndo, E, R>
) {
  const [states, children, skipped] = [new Map<string, ShownState>(), new Map<unknown, string>(), new Set<string>()]
  const undos = (yield* begunUndos(run)).filter((undo) => undo.round === round)
  const positions = new Map(undos.length > 0 ? ids.map((id, at) => [id, at]) : [])
  const drawn = undos.filter(({ node }) => positions.has(node + undoSegment))
  for (const [age, undo] of drawn.toReversed().entries()) {
    const root = undo.node + undoSegment
    if (age < mostRead) {
      const own = yield* open(undo.ownRound)
      for (const id of own.plan.ids) states.set(id, own.stateOf(id))
      for (const [node, child] of own.children) children.set(node, child)
    } else {
      // A node comes just after all that is beneath it.
      for (let at = positions.get(root)!; at >= 0 && isInside(ids[at]!, undo); at--) states.set(ids[at]!, "built")
    }
    if (undo.undone?.how === "skipped") skipped.add(root)
    if (undo.undone) states.set(root, skipped.has(root) ? "skipped" : "built")
    else if ((states.get(root) ?? "pending") === "pending") states.set(root, "waiting")
  }
  return { states, children, skipped }
})
