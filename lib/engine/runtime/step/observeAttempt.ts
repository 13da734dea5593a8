/** Reports one attempt to metrics and traces. */
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import { errorTag } from "../../../flow/RetryPolicy.ts"
import type { StoredExit } from "../../../store/entries.ts"
import { printable } from "../../values/limits.ts"
import type { AttemptEnd, AttemptName, Observer } from "../Observer.ts"
import type { Dispatch } from "./identify.ts"
import type { Outcome } from "./middleware.ts"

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
