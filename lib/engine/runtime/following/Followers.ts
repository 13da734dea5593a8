/** The callers in this process that wait to hear of a run. */
import * as Effect from "effect/Effect"
import * as Latch from "effect/Latch"
import type * as Scope from "effect/Scope"

export interface Following {
  /** Opens whenever a driver lets go of the run. */
  readonly released: Latch.Latch
  /** The run's stored exit, once it has ended. */
  exit: string | undefined
  /** What the follower knows of the run, by which news from other processes finds it. */
  seen?: { readonly no: number; readonly epoch: number }
}

export class Followers {
  readonly #byRun = new Map<string, Set<Following>>()

  follow(runId: string): Effect.Effect<Following, never, Scope.Scope> {
    return Effect.acquireRelease(
      Effect.sync(() => {
        const following = { released: Latch.makeUnsafe(false), exit: undefined }
        this.#byRun.set(runId, (this.#byRun.get(runId) ?? new Set<Following>()).add(following))
        return following
      }),
      (following) =>
        Effect.sync(() => {
          const all = this.#byRun.get(runId)!
          if (all.delete(following) && all.size === 0) this.#byRun.delete(runId)
        })
    )
  }

  *runNos(): Generator<number> {
    for (const all of this.#byRun.values()) for (const { seen } of all) if (seen) yield seen.no
  }

  /** Tells those that have not yet seen the run parked under this epoch. */
  notifyIfMoved(runId: string, epoch: number): void {
    for (const { seen, released } of this.#byRun.get(runId) ?? []) if (seen?.epoch !== epoch) released.openUnsafe()
  }

  notify(runId: string, exit: string | undefined): void {
    for (const following of this.#byRun.get(runId) ?? []) {
      following.exit = exit
      following.released.openUnsafe()
    }
  }
}
