/** Whose turn it is in one workspace. */
import * as Latch from "effect/Latch"
import { mayOverlap, type WriteSet } from "./writeSets.ts"

/** One step's place in a workspace, from when it asks until it leaves. */
export class Turn {
  readonly granted = Latch.makeUnsafe(false)
  /** The steps that it dispatches take turns here, among themselves, and so never wait for it or for an outsider. */
  readonly inner = new Turns()
  /** What the steps that have been in the workspace at the same time have declared. */
  readonly company: Array<WriteSet> = []
  /** The spell that it has begun and not yet ended. */
  spell: string | undefined

  constructor(
    readonly writes: WriteSet | undefined,
    readonly outer: Turn | undefined
  ) {}

  /** It, and the turns around it. */
  get line(): ReadonlyArray<Turn> {
    return [this, ...(this.outer?.line ?? [])]
  }
}

/** In order of arrival, except that steps whose write sets are disjoint do not wait for each other. */
export class Turns {
  readonly #turns = new Set<Turn>()

  join(turn: Turn): void {
    this.#turns.add(turn)
    this.#consider(turn)
  }

  leave(turn: Turn): void {
    this.#turns.delete(turn)
    for (const other of this.#turns) if (!Latch.isOpen(other.granted)) this.#consider(other)
  }

  #consider(turn: Turn): void {
    for (const earlier of this.#turns) {
      if (earlier === turn) break
      if (mayOverlap(earlier.writes, turn.writes)) return
    }
    for (const other of this.#turns) {
      if (!Latch.isOpen(other.granted)) continue
      other.company.push(turn.writes!)
      turn.company.push(other.writes!)
    }
    turn.granted.openUnsafe()
  }
}
