/** A person's decision about an irreversible step whose outcome is unknown. */
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import { IrreversibleRetryRequiresIdempotencyKey } from "../flow/Action/errors.ts"
import { decodeJson } from "../flow/codec.ts"
import { sha256 } from "../plan/digest.ts"
import type { Stamp } from "../store/commands/audit.ts"
import { decide, type Ruling } from "../store/commands/unknown.ts"
import type { AttemptData, Json } from "../store/entries.ts"
import { type Decision, Refusal } from "./Control.ts"
import type { Core } from "./Core.ts"
import { successText, writeDefect, writeEncoded, type Written } from "./exits.ts"
import { rehearse } from "./round/rehearse.ts"

/** A step of a plan is found by replaying up to it. An inline one cannot be, and is checked when the run comes to it. */
const findAction = Effect.fnUntraced(function* (core: Core, runId: string, key: string) {
  const { reader, registry } = core
  const run = yield* Effect.promise(() => reader.run({ id: runId }))
  const step = run && (yield* Effect.promise(() => reader.unknownSteps(run.no))).get(key)
  if (!step) return undefined
  const { flow } = yield* Effect.promise(() => reader.opening(run.no, step.round))
  const registration = yield* Effect.promise(() => registry.find(flow, run.no, reader))
  if (!registration) return undefined
  const address = { lease: { runNo: run.no, epoch: run.epoch }, runId, ordinal: step.round }
  const { round } = yield* rehearse(
    core,
    address,
    yield* Effect.promise(() => reader.round(run.no, step.round)),
    registration
  )
  const action = round.reached.get(key)
  return action && { action, services: registry.servicesOf(registration) }
})

const writeResult = Effect.fnUntraced(function* (core: Core, runId: string, key: string, result: Json) {
  const found = yield* findAction(core, runId, key)
  if (!found) return { ok: true, text: successText("The result", result), masks: undefined }
  const { action, services } = found
  yield* Effect.mapError(
    Effect.setContext(decodeJson(action.successSchema, result), services),
    ({ message }) =>
      new Refusal({
        kind: "invalid",
        code: "result_invalid",
        message: `The result does not fit "${action.name}": ${message}`
      })
  )
  return writeEncoded(Exit.succeed(result), action, `the action "${action.name}"`)
})

export const decideOutcome = Effect.fnUntraced(function* (
  core: Core,
  runId: string,
  key: string,
  decision: Decision,
  stamp: Stamp
) {
  const decidedBy = stamp.actor
  const outcome = (attempt: AttemptData, { ok, text, masks }: Written) => ({
    kind: "outcome" as const,
    data: JSON.stringify({ ...attempt, ok, digest: sha256(text), exitMasks: masks, decidedBy }),
    exit: text
  })
  const result = decision._tag === "happened" ? yield* writeResult(core, runId, key, decision.result) : undefined
  const entry: Ruling["entry"] = (attempt) => {
    if (decision._tag === "did_not_happen") return { kind: "cleared", data: JSON.stringify({ ...attempt, decidedBy }) }
    const failure = { actionName: attempt.action, attempt: attempt.attempt }
    return outcome(attempt, result ?? writeDefect(new IrreversibleRetryRequiresIdempotencyKey(failure)))
  }
  return yield* Effect.promise(() => core.writer.command(decide(runId, key, { name: decision._tag, entry }, stamp)))
})
