/** Opens a round of a run for reading only, whoever may be driving it. */
import * as Effect from "effect/Effect"
import type { WaitState } from "../../../store/write/changes.ts"
import type { Environment } from "../Environment.ts"
import { nearItem } from "../loops/nearItem.ts"
import { UndoneRounds } from "../undo/UndoneRounds.ts"
import { Round } from "./Round.ts"

export interface RunAtRound {
  readonly no: number
  readonly id: string
  readonly round: number
}

/**
 * There is no `registration` if the round's flow is not loaded. A damaged record is a defect. With `near`, the round may
 * lack items that have no bearing on that wait.
 */
export const openRound = Effect.fnUntraced(function* (env: Environment, run: RunAtRound, near?: WaitState) {
  // No claim has this epoch, so the store would refuse whatever was written under it.
  const address = { lease: { runNo: run.no, epoch: -1 }, runId: run.id, ordinal: run.round }
  const whole = yield* Effect.promise(() => env.reader.round(run.no, run.round))
  const stored = near ? nearItem(whole, near) : whole
  const round = new Round(env, address, stored, { kind: "rehearsal" })
  const { flow, undoing } = round.history.opening
  const ofFlow = yield* Effect.promise(() => env.registry.find(flow, run.no, env.reader))
  const registration = ofFlow && undoing ? yield* new UndoneRounds(env, run.no).codeOf(undoing, ofFlow) : ofFlow
  return { address, stored, round, flow, registration }
})
