/** What the loaded code would make of a run that another engine's database holds. */
import * as Effect from "effect/Effect"
import { foldHistory } from "../../../store/history.ts"
import { findOpenRun } from "../../../store/queries/openRuns.ts"
import type { Reader, StoredRound } from "../../../store/Reader.ts"
import { addressOf, flawOf, misfitOf, readRecord, type RunPlace } from "../preview/fit.ts"
import { clearing, completing, isConsent } from "../preview/suppose.ts"
import type { Environment } from "../../runtime/Environment.ts"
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
  env: Environment,
  reader: Reader,
  run: RunPlace,
  record: StoredRound
): Effect.fn.Return<Trouble | undefined> {
  // A step in flight will have finished by the deploy, and a run that is held goes on only after a resume.
  const { stored } = clearing(completing(record, env.now(), isConsent))
  const { opening, plan } = foldHistory(stored.rows, stored.plans)
  const { flow } = opening
  const flaw = flawOf(env, addressOf(run), stored)
  if (flaw) return { cause: "evidence_corrupt", flow, message: flaw.message }
  const registration = yield* Effect.promise(() => env.registry.find(flow, run.no, reader))
  if (!registration) return { cause: "not_registered", flow, message: "The file does not register this flow." }
  // A handler that has recorded no plan is checked only as it runs.
  if (!plan && !registration.build) return undefined
  const misfit =
    (yield* misfitOf(env, addressOf(run), stored, registration)) ??
    (yield* staleAnswerAhead(env, reader, addressOf(run), stored, registration))
  return misfit && { cause: "plan_changed", flow, message: misfit.message }
})

const look = Effect.fnUntraced(function* (env: Environment, reader: Reader, no: number) {
  const run = yield* Effect.promise(() => findOpenRun(reader.client, no))
  if (!run) return undefined
  const trouble = yield* Effect.matchEffect(readRecord(env, reader, run), {
    onFailure: ({ message }) => Effect.succeed<Trouble>({ cause: "evidence_corrupt", flow: run.flow, message }),
    onSuccess: (record) => judge(env, reader, run, record)
  })
  return trouble && { ...trouble, id: run.id, status: run.status }
})

/** A server may be writing the run between our reads, so trouble counts only if a second look finds it too. */
export const checkRun = (env: Environment, reader: Reader, no: number): Effect.Effect<RunTrouble | undefined> =>
  Effect.flatMap(look(env, reader, no), (trouble) => (trouble ? look(env, reader, no) : Effect.undefined))
