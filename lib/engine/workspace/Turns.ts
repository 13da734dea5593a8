/** Steps take turns in a workspace, so that undoing one step's writes never undoes another's. */
import * as Effect from "effect/Effect"
import * as Latch from "effect/Latch"
import * as Semaphore from "effect/Semaphore"
import { mayOverlap, type WriteSet } from "./writeSets.ts"

/** A workspace that some step is using or waiting for. */
export class OpenWorkspace {
  readonly queue = new TurnQueue()
  /** Every turn that has been asked for and has not ended, nested ones included. */
  readonly turns = new Set<Turn>()
  /** The turns of the steps that are running, by `stepId`. */
  readonly running = new Map<string, Turn>()
  /** Steps may write side by side, but they record, finish and undo their writes one at a time, under this. */
  readonly recordLock = Semaphore.makeUnsafe(1)
  /** Whether this worker holds the cluster's lock on the workspace. */
  isLocked = false
  unlock: (() => void) | undefined

  constructor(
    readonly directory: string,
    readonly onEmpty: () => void
  ) {}

  isUnderWay(writeId: string): boolean {
    return [...this.turns].some((turn) => turn.writeId === writeId)
  }
}

/** One step's use of a workspace, from when it asks until it leaves. Without a `stepId` it is the engine's own. */
export class Turn {
  readonly granted = Latch.makeUnsafe(false)
  /** The steps that this one dispatches queue here, so that they never wait for it or for a step outside it. */
  readonly inner = new TurnQueue()
  /** The write sets of the steps that have been in the workspace at the same time. */
  readonly concurrentWrites: Array<WriteSet> = []
  /** The id of its `WorkspaceWrite`, while that is under way. */
  writeId: string | undefined

  constructor(
    readonly workspace: OpenWorkspace,
    readonly stepId = "",
    readonly writes?: WriteSet,
    readonly outer?: Turn
  ) {}

  get queue(): TurnQueue {
    return this.outer?.inner ?? this.workspace.queue
  }

  get withOuter(): ReadonlyArray<Turn> {
    return [this, ...(this.outer?.withOuter ?? [])]
  }

  await(): Effect.Effect<void> {
    return Effect.forEach(this.withOuter, ({ granted }) => granted.await, { discard: true })
  }

  leave(): void {
    const { workspace, stepId } = this
    this.queue.leave(this)
    workspace.turns.delete(this)
    if (workspace.running.get(stepId) === this) workspace.running.delete(stepId)
    if (workspace.turns.size === 0) workspace.onEmpty()
  }
}

/** Waits for a turn, and gives it up once `use` has ended. */
export const withTurn = <A, E, R>(join: () => Turn, use: (turn: Turn) => Effect.Effect<A, E, R>) =>
  Effect.acquireUseRelease(
    Effect.sync(join),
    (turn) => Effect.andThen(turn.await(), use(turn)),
    (turn) => Effect.sync(() => turn.leave())
  )

/** In order of arrival, except that steps whose write sets are disjoint do not wait for each other. */
class TurnQueue {
  readonly #turns = new Set<Turn>()

  join(turn: Turn): void {
    this.#turns.add(turn)
    this.#grantIfFree(turn)
  }

  leave(turn: Turn): void {
    this.#turns.delete(turn)
    for (const other of this.#turns) if (!Latch.isOpen(other.granted)) this.#grantIfFree(other)
  }

  #grantIfFree(turn: Turn): void {
    for (const earlier of this.#turns) {
      if (earlier === turn) break
      if (mayOverlap(earlier.writes, turn.writes)) return
    }
    for (const other of this.#turns) {
      if (!Latch.isOpen(other.granted)) continue
      other.concurrentWrites.push(turn.writes!)
      turn.concurrentWrites.push(other.writes!)
    }
    turn.granted.openUnsafe()
  }
}
