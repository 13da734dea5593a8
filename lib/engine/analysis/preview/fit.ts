/** What a driver would find before it ran anything: the checks of `play`, with nothing written. */
import * as Effect from "effect/Effect"
import type { Reader, StoredRound } from "../../../store/Reader.ts"
import { isDamagedRecord } from "../../../store/records.ts"
import type { Environment } from "../../runtime/Environment.ts"
import { describe } from "../../values/defects.ts"
import type { Registration } from "../../runtime/code/Registry.ts"
import { examine } from "../../runtime/round/evidence.ts"
import { rehearse } from "../../runtime/changedCode/rehearse.ts"
import { type Finding, Round, type RoundAddress } from "../../runtime/round/Round.ts"

export interface RunPlace {
  readonly no: number
  readonly id: string
  readonly round: number
}

/** No claim has this epoch, so the store would refuse whatever was written under it. */
export const addressOf = ({ no, id, round }: RunPlace): RoundAddress => ({
  lease: { runNo: no, epoch: -1 },
  runId: id,
  ordinal: round
})

/** What is wrong with the record itself, whatever code is loaded. */
export const flawOf = (env: Environment, address: RoundAddress, stored: StoredRound): Finding | undefined =>
  examine(new Round(env, address, stored, { kind: "rehearsal" }))[0]

/** The record of a run's current round. It fails if no driver could read that. */
export const readRecord = (env: Environment, reader: Reader, run: RunPlace): Effect.Effect<StoredRound, Finding> =>
  Effect.promise(() => reader.round(run.no, run.round)).pipe(
    Effect.tap((stored) => Effect.sync(() => flawOf(env, addressOf(run), stored))),
    Effect.catchDefect((error) =>
      isDamagedRecord(error)
        ? Effect.fail<Finding>({
            cause: "evidence_corrupt",
            message: `The run's record cannot be read: ${describe(error)}`
          })
        : Effect.die(error)
    )
  )

/** How the loaded code fails to fit the record, if it does. */
export const misfitOf = (
  env: Environment,
  address: RoundAddress,
  stored: StoredRound,
  registration: Registration
): Effect.Effect<Finding | undefined> =>
  Effect.map(rehearse(env, address, stored, registration), ({ broken, finding }) =>
    broken ? { cause: "plan_changed", message: broken.message } : finding
  )
