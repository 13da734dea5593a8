/** What the undos of a run have taken back. */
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

  /** The undo that was skipped or given up on for the work at this address, unless another has undone that work. */
  skippedAt(round: number, nodeId: string | undefined): BegunUndo | undefined {
    return this.isUndone(round, nodeId) ? undefined : this.#around(round, nodeId).at(-1)
  }

  /** The names of the actions and flows whose undos have run. */
  get actions(): ReadonlyArray<string> {
    return [...new Set(this.all.flatMap(({ action, undone }) => (undone?.how === "ran" ? (action ?? []) : [])))]
  }
}
