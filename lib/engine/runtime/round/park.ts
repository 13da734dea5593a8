/** Makes sure that a round which parks has a wait to say why. */
import * as Cause from "effect/Cause"
import type { Instance } from "../../../flow/strand.ts"
import { waitReasons } from "../../../store/entries.ts"
import { lastAttempt } from "../../../store/history.ts"
import { describe, storeDefect } from "../../values/defects.ts"
import { consentToRetry, describeFailure } from "../step/retry.ts"
import { hasSucceeded } from "./Nodes.ts"
import type { Round } from "./Round.ts"

/** Nothing completes a `Park/` wait. It only says why the run is parked, so the next drive closes it. */
export const closeParks = ({ waits }: Round): void => {
  for (const { name } of waits.all()) if (name.startsWith("Park/")) waits.close(name)
}

export const parkUnregistered = ({ waits }: Round, subject: string, message: string): void =>
  waits.open("Park/unregistered", undefined, { reason: waitReasons.notRegistered, detail: { subject, message } })

export const parkUnserved = ({ waits }: Round, message: string): void =>
  waits.open("Park/unserved", undefined, { reason: waitReasons.noWorker, detail: { message } })

/** Whether a catch or a join has already gone on from this node's failure. */
export const isRecovered = ({ nodes }: Round, nodeId: string) => {
  const planned = nodes.plan!.nodes
  return [...nodes.lineOf(nodeId)].some((at) => {
    const { kind, role, parent } = planned[at]!
    // A catch's failure arm comes just before it in the plan.
    const arm = role === "protected" ? nodes.seenAt(parent! - 1) : undefined
    return (arm !== undefined && arm !== "skipped") || (kind === "Race" && hasSucceeded(nodes.seenAt(at)))
  })
}

/** Opens a wait for each step whose failure parks the round, for an operator's resume to complete. */
export const parkOnFailure = (round: Round, cause: Cause.Cause<unknown>): void => {
  const culprits = [...round.withItems()].flatMap((holder) =>
    holder.failures
      .filter(({ nodeId }, at, all) => (nodeId === undefined ? at === all.length - 1 : !isRecovered(holder, nodeId)))
      .map(({ step, nodeId }) => ({ step, nodeId, waits: holder.waits }))
  )
  for (const { step, nodeId, waits } of culprits) {
    const failed = lastAttempt(step)
    if (failed.state !== "outcome") continue
    const { action: subject, attempt } = failed.data
    const detail = { subject, attempt, message: describeFailure(failed.data, failed.exit!) }
    waits.open(consentToRetry(failed.data), nodeId, { reason: waitReasons.failure, detail })
  }
  if (culprits.length > 0) return
  const failure = storeDefect(Cause.squash(cause))
  round.waits.open("Park/failure", undefined, {
    reason: waitReasons.failure,
    detail: { message: describe(failure), failure }
  })
}

/** For a round that suspended on nothing, as with `Flow.park`. */
export const parkOnRequest = ({ waits }: Round, { waiting }: Instance): void => {
  const { reason = waitReasons.event, wakeAt, token } = waiting ?? {}
  waits.open("Park/round", undefined, { reason, wakeAt, detail: { token } })
}
