/** Where every analysis begins: it finds a run, reads its record, and finds the loaded code for it. */
import * as Effect from "effect/Effect"
import { decodeJson } from "../../flow/codec.ts"
import { hasEnded } from "../../store/entries.ts"
import { isDamagedRecord } from "../../store/records.ts"
import type { WaitState } from "../../store/write/changes.ts"
import type { Registration } from "../runtime/code/Registry.ts"
import type { Environment } from "../runtime/Environment.ts"
import { openRound, type RunAtRound } from "../runtime/round/openRound.ts"
import type { QuarantineReason, Round } from "../runtime/round/Round.ts"
import { describe } from "../values/defects.ts"
import { refusalFor } from "../values/refusals.ts"

export const findRun = Effect.fnUntraced(function* ({ reader }: Environment, id: string) {
  const run = yield* Effect.promise(() => reader.run({ id }))
  return run?.id === id ? run : yield* refusalFor("run_not_found")
})

export type Run = Effect.Success<ReturnType<typeof findRun>>

/** Refuses a run that has ended, or is being cancelled. */
export const findLiveRun = Effect.fnUntraced(function* (env: Environment, id: string) {
  const run = yield* findRun(env, id)
  if (hasEnded(run.status)) return yield* refusalFor("run_ended")
  return run.cancelRequestedAt === null ? run : yield* refusalFor("run_cancelling")
})

const codeOfRun = ({ env, history }: Round, registration: Registration) => {
  const services = env.registry.servicesOf(registration)
  return {
    registration,
    services,
    /** Builds the round's plan. A flow that has a handler of its own has none, and this is then a defect. */
    graph: Effect.suspend(() => decodeJson(registration.flow.payloadSchema, JSON.parse(history.payload!))).pipe(
      Effect.orDie,
      Effect.map((payload) => registration.build!(payload)),
      Effect.setContext(services)
    )
  }
}

export type CodeOfRun = ReturnType<typeof codeOfRun>

/** Opens the round that `run` names. It fails if no driver could read that. `code` is missing if the flow is. */
export const openRun = Effect.fnUntraced(
  function* (env: Environment, run: RunAtRound, near?: WaitState) {
    const { round, flow, registration } = yield* openRound(env, run, near)
    return { round, flow, code: registration && codeOfRun(round, registration) }
  },
  Effect.catchDefect((error) => {
    const message = `The run's record cannot be read: ${describe(error)}`
    return isDamagedRecord(error)
      ? Effect.fail<QuarantineReason>({ cause: "evidence_corrupt", message })
      : Effect.die(error)
  })
)

export type OpenRun = Effect.Success<ReturnType<typeof openRun>>
