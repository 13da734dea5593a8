/** What the loaded code would make of a run that another engine's database holds. */
import * as Effect from "effect/Effect"
import { foldHistory } from "../../../store/history.ts"
import { findOpenRun } from "../../../store/queries/openRuns.ts"
import type { Reader, StoredRound } from "../../../store/Reader.ts"
import { addressOf, flawOf, misfitOf, readRecord, type RunPlace } from "../preview/fit.ts"
import { clearing, completing, isConsent } from "../preview/suppose.ts"
import type { Core } from "../../runtime/Core.ts"
import { staleAnswerAhead } from "../../runtime/questions/guard.ts"

export interface Trouble {
  readonly cause: "plan_changed" | "not_registered" | "evidence_corrupt"
  /** The flow of the run's current round. */
  readonly flow: string
  readonly message: string
}

export interface RunTrouble extends Trouble {
  readonly id: string
  readonly status: string
}

const judge = Effect.fnUntraced(function* (
  core: Core,
  reader: Reader,
  run: RunPlace,
  record: StoredRound
): Effect.fn.Return<Trouble | undefined> {
  // A step in flight will have finished by the deploy, and a run that is held goes on only after a resume.
  const { stored } = clearing(completing(record, core.now(), isConsent))
  const { opening, plan } = foldHistory(stored.rows, stored.plans)
  const { flow } = opening
  const flaw = flawOf(core, addressOf(run), stored)
  if (flaw) return { cause: "evidence_corrupt", flow, message: flaw.message }
  const registration = yield* Effect.promise(() => core.registry.find(flow, run.no, reader))
  if (!registration) return { cause: "not_registered", flow, message: "The file does not register this flow." }
  // A handler that has recorded no plan is checked only as it runs.
  if (!plan && !registration.build) return undefined
  const misfit =
    (yield* misfitOf(core, addressOf(run), stored, registration)) ??
    (yield* staleAnswerAhead(core, reader, addressOf(run), stored, registration))
  return misfit && { cause: "plan_changed", flow, message: misfit.message }
})

const look = Effect.fnUntraced(function* (core: Core, reader: Reader, no: number) {
  const run = yield* Effect.promise(() => findOpenRun(reader.client, no))
  if (!run) return undefined
  const trouble = yield* Effect.matchEffect(readRecord(core, reader, run), {
    onFailure: ({ message }) => Effect.succeed<Trouble>({ cause: "evidence_corrupt", flow: run.flow, message }),
    onSuccess: (record) => judge(core, reader, run, record)
  })
  return trouble && { ...trouble, id: run.id, status: run.status }
})

/** A server may be writing the run between our reads, so trouble counts only if a second look finds it too. */
export const checkRun = (core: Core, reader: Reader, no: number): Effect.Effect<RunTrouble | undefined> =>
  Effect.flatMap(look(core, reader, no), (trouble) => (trouble ? look(core, reader, no) : Effect.undefined))
