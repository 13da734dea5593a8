/** What an engine tells metrics and traces. It holds names and times, and never a value. */
import type * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import { errorTag } from "../../flow/RetryPolicy.ts"
import type { EndStatus, StoredExit, Tier } from "../../store/entries.ts"
import type { Commit } from "../../store/write/commit.ts"
import type { Core } from "./Core.ts"
import { printable } from "../values/limits.ts"
import type { Dispatch } from "./step/identify.ts"
import type { Outcome } from "./step/surroundings.ts"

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

interface AttemptEnd {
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

const errorOf = (exit: StoredExit) => {
  const reason = exit._tag === "Failure" ? exit.cause[0] : undefined
  if (reason?._tag === "Fail") return printable(errorTag(reason.error) ?? "Failure")
  return reason?._tag === "Die" ? printable(errorTag(reason.defect) ?? "Defect") : undefined
}

const endOf = (outcome: Outcome | undefined): AttemptEnd => {
  if (!outcome) return { result: "unfinished" }
  const { ok, cached, retryAt } = outcome.data
  if (ok) return { result: cached ? "cached" : "succeeded" }
  return { result: retryAt === undefined ? "failed" : "retrying", error: errorOf(JSON.parse(outcome.exit!)) }
}

export const observeAttempt = (
  observer: Observer,
  dispatch: Dispatch,
  { attempt, isReentry }: Pick<AttemptName, "attempt" | "isReentry">,
  run: (dispatch: Dispatch) => Effect.Effect<Outcome | undefined>
): Effect.Effect<Outcome | undefined> =>
  Effect.suspend(() => {
    const { round, action, key, enclosing } = dispatch
    const { runId, lease, ordinal } = round.address
    const { services, end } = observer.attempt(
      {
        runId,
        runNo: lease.runNo,
        flow: round.history.opening.flow,
        round: ordinal,
        action: action.name,
        tier: action.tier,
        key,
        attempt,
        isNested: enclosing !== undefined,
        isReentry
      },
      dispatch.services
    )
    return Effect.onExit(run(services === dispatch.services ? dispatch : { ...dispatch, services }), (exit) =>
      Effect.sync(() => end(endOf(Exit.isSuccess(exit) ? exit.value : undefined)))
    )
  })

/** Runs end only in commits, so each is told of once, and only when it is durable. */
export const observeCommits = ({ options: { observer }, scheduler }: Core, commit: Commit): Commit => {
  if (!observer) return commit
  return async (batch) => {
    const since = performance.now()
    const timed = (isWritten: boolean) => observer.committed?.((performance.now() - since) / 1000, isWritten)
    const committed = await commit(batch).catch((error: unknown) => {
      timed(false)
      throw error
    })
    timed(true)
    for (const change of batch) {
      if (change._tag !== "EndRound" || change.status === "handoff" || !committed.results.get(change)) continue
      const claim = scheduler.drives.get(change.lease.runNo)?.claim
      if (!claim) continue
      const { id: runId, runNo, flow, startedAt } = claim
      const { status, fault, entry } = change
      observer.runEnded({ runId, runNo, flow, status, fault, startedAt, finishedAt: entry.at })
    }
    return committed
  }
}
