/** What the undos of a run have taken back. */
import { isInLoop, itemIndexIn } from "../../../plan/itemIds.ts"
import { undosAround } from "../../../plan/undoIds.ts"
import type { BegunUndo } from "../../../store/queries/undos.ts"

export class UndoneWork {
  readonly #undos: ReadonlyMap<string, BegunUndo>

  constructor(readonly all: ReadonlyArray<BegunUndo>) {
    this.#undos = new Map(all.map((undo) => [`${undo.round} ${undo.node}`, undo]))
  }

  #around(round: number, nodeId: string | undefined): ReadonlyArray<BegunUndo> {
    if (nodeId === undefined || this.all.length === 0) return []
    return undosAround(nodeId).flatMap((node) => this.#undos.get(`${round} ${node}`) ?? [])
  }

  /** An undo has run to its end for the work at this address. */
  isUndone(round: number, nodeId: string | undefined): boolean {
    return this.#around(round, nodeId).some(({ undone }) => undone?.how === "ran")
  }

  /** The indexes of a loop's items in which an undo has run to its end. */
  undoneInItems(round: number, loopId: string): ReadonlyArray<number> {
    return this.#inItems(round, loopId).flatMap(({ node, undone }) =>
      undone?.how === "ran" ? [itemIndexIn(node, loopId)] : []
    )
  }

  /** Whether an undo in one of a loop's items was skipped or given up on. */
  hasSkippedInItems(round: number, loopId: string): boolean {
    return this.#inItems(round, loopId).some(({ undone }) => undone?.how !== "ran")
  }

  #inItems(round: number, loopId: string): ReadonlyArray<BegunUndo> {
    return this.all.filter((undo) => undo.round === round && isInLoop(undo.node, loopId))
  }

  /** The undo that was skipped or given up on for the work at this address, unless another has undone that work. */
  skippedAt(round: number, nodeId: string | undefined): BegunUndo | undefined {
    return this.isUndone(round, nodeId) ? undefined : this.#around(round, nodeId).at(-1)
  }

  /** The names of the actions and flows whose undos have run. */
  get actions(): ReadonlyArray<string> {
    return [...new Set(this.all.flatMap(({ action, undone }) => (undone?.how === "ran" ? (action ?? []) : [])))]
  }
}
