/** What an engine tells metrics and traces. It holds names and times, and never a value. */
import type * as Context from "effect/Context"
import type { EndStatus, Tier } from "../../store/entries.ts"
import type { Claim } from "../../store/write/changes.ts"
import type { Commit } from "../../store/write/commit.ts"

/** An id can be used again once its run has been pruned. A number never is. */
export interface RunName {
  readonly runId: string
  readonly runNo: number
  readonly flow: string
}

export interface AttemptName extends RunName {
  readonly round: number
  readonly action: string
  readonly tier: Tier
  readonly key: string
  readonly attempt: number
  /** Whether another step's body dispatched it. */
  readonly isNested: boolean
  /** Whether it has waited before, and is entered again. */
  readonly isReentry: boolean
}

export interface AttemptEnd {
  /** One that is `unfinished` waits, or was stopped. */
  readonly result: "succeeded" | "cached" | "retrying" | "failed" | "unfinished"
  /** The tag or class of a failure. */
  readonly error?: string | undefined
}

interface RunEnd extends RunName {
  readonly status: EndStatus
  readonly fault: string | undefined
  readonly startedAt: number
  readonly finishedAt: number
}

export interface Observer {
  /** An attempt begins. Gives the services for its body, and whom to tell of its end. */
  readonly attempt: <R>(
    name: AttemptName,
    services: Context.Context<R>
  ) => { readonly services: Context.Context<R>; readonly end: (end: AttemptEnd) => void }
  readonly runEnded: (end: RunEnd) => void
  readonly committed?: (seconds: number, isWritten: boolean) => void
}

/** Runs end only in commits, so each is told of once, and only when it is durable. */
export const observeCommits =
  (observer: Observer, claimOf: (runNo: number) => Claim | undefined, commit: Commit): Commit =>
  async (batch) => {
    const since = performance.now()
    const timed = (isWritten: boolean) => observer.committed?.((performance.now() - since) / 1000, isWritten)
    const committed = await commit(batch).catch((error: unknown) => {
      timed(false)
      throw error
    })
    timed(true)
    for (const change of batch) {
      if (change._tag !== "EndRound" || change.status === "handoff" || !committed.results.get(change)) continue
      const claim = claimOf(change.lease.runNo)
      if (!claim) continue
      const { id: runId, runNo, flow, startedAt } = claim
      const { status, fault, entry } = change
      observer.runEnded({ runId, runNo, flow, status, fault, startedAt, finishedAt: entry.at })
    }
    return committed
  }
