/** Lets the items of a loop, and the steps around it, share the result of a sealed action with a key. */
import * as Effect from "effect/Effect"
import { type Attempt, lastAttempt } from "../../../store/history.ts"
import { findSharedStep, sharedStepColumn } from "../../../store/loops/sharedSteps.ts"
import { parseEntry } from "../../../store/records.ts"
import { isDamaged } from "../round/checkRecord.ts"
import type { Round } from "../round/Round.ts"
import type { Dispatch } from "../step/identify.ts"

type Outcome = Extract<Attempt, { state: "outcome" }>

const roundNoOf = ({ address }: Round) => ({ runNo: address.lease.runNo, round: address.ordinal })

/** What the `call` column of a step's success must hold, for other items to find it. */
export const columnForSharing = ({ round, scope, key }: Dispatch): string | undefined =>
  round.item && scope === undefined ? sharedStepColumn(roundNoOf(round), key) : undefined

const ifUsable = (attempt: Attempt | undefined): Outcome | undefined =>
  attempt?.state === "outcome" && attempt.data.ok && !isDamaged(attempt) ? attempt : undefined

/** Whether a step that is not on its own item's record may have been run by another. */
export const mayBeShared = ({ round, scope }: Dispatch): boolean =>
  scope === undefined && round.top.loops.size > 0 && !round.isHalted

/** A sealed step may run again, so one whose result cannot be read simply does. */
export const sharedResult = ({ round, key }: Dispatch): Effect.Effect<Outcome | undefined> => {
  const ofRound = round.top.history.steps.get(key)
  if (ofRound) return Effect.succeed(ifUsable(lastAttempt(ofRound)))
  const read = Effect.tryPromise(async () => {
    const row = await findSharedStep(round.env.reader.client, roundNoOf(round), key)
    return (
      row && ifUsable({ ...row, state: "outcome", data: parseEntry("outcome", row.data), exit: row.exit ?? undefined })
    )
  })
  return Effect.orElseSucceed(read, () => undefined)
}
