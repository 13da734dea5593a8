/** A person's decision about an irreversible step whose outcome is unknown. */
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Schema from "effect/Schema"
import { IrreversibleRetryRequiresIdempotencyKey } from "../../flow/Action/errors.ts"
import { decodeJson, jsonCodec } from "../../flow/codec.ts"
import { decodeEntered } from "../../flow/input/decodeEntered.ts"
import { sha256 } from "../../plan/digest.ts"
import type { Stamp } from "../../store/commands/audit.ts"
import { progressOf, stateToken } from "../../store/commands/state.ts"
import { decide, type Ruling } from "../../store/commands/unknown.ts"
import type { AttemptData, Json } from "../../store/entries.ts"
import { addressOf, type RunPlace } from "../analysis/preview/fit.ts"
import { type Decision, Refusal } from "./Control.ts"
import type { Core } from "../runtime/Core.ts"
import { successText, writeDefect, writeEncoded, type Written } from "../values/exits.ts"
import { type Liveness, livenessOf } from "../runtime/originator.ts"
import { refusalFor } from "./refusals.ts"
import { rehearse } from "../runtime/changedCode/rehearse.ts"

/** What a person needs in order to look a step up in the outside system, and to say what it did. */
export interface DecisionPreview {
  readonly round: number
  readonly attempt: AttemptData
  /** What the result is checked against. An action that only another step's body knows has none. */
  readonly successSchema: Schema.Constraint | undefined
  readonly liveness: Liveness
  readonly state: string
}

/**
 * A step is found by replaying up to it, or else by its name in the plan, since a replay leaves out the loser of a
 * race. One that another step dispatches is checked when the run comes to it.
 */
const findAction = Effect.fnUntraced(function* (core: Core, run: RunPlace, { key, action: name }: AttemptData) {
  const { reader, registry } = core
  const opening = yield* Effect.promise(() => reader.opening(run.no, run.round))
  const registration = yield* Effect.promise(() => registry.find(opening.flow, run.no, reader))
  if (!registration) return undefined
  const services = registry.servicesOf(registration)
  const stored = yield* Effect.promise(() => reader.round(run.no, run.round))
  const { round } = yield* rehearse(core, addressOf(run), stored, registration)
  const reached = round.reached.get(key)
  if (reached?.name === name) return { action: reached, services }

  const planned = yield* decodeJson(registration.flow.payloadSchema, JSON.parse(opening.payload)).pipe(
    Effect.map((payload) => registration.build?.(payload).nodes ?? []),
    Effect.setContext(services),
    Effect.catchCause(() => Effect.succeed([]))
  )
  const action = planned.flatMap(({ ast }) =>
    ast._tag === "ActionCall" && ast.action.name === name ? [ast.action] : []
  )[0]
  return action && { action, services }
})

const findUnknown = Effect.fnUntraced(function* ({ reader }: Core, runId: string, key: string) {
  const run = yield* Effect.promise(() => reader.run({ id: runId }))
  if (run?.id !== runId) return yield* refusalFor("run_not_found")
  const progress = yield* Effect.promise(() => progressOf(reader.client, run))
  const step = (yield* Effect.promise(() => reader.unknownSteps(run.no))).get(key)
  return step
    ? { place: { ...run, round: step.round }, attempt: step.data, progress }
    : yield* refusalFor("outcome_known")
})

const shownOf = (key: string, schema: Schema.Constraint | undefined) => [
  key,
  schema && Schema.toJsonSchemaDocument(jsonCodec(schema))
]

export const previewDecision = Effect.fnUntraced(function* (
  core: Core,
  runId: string,
  key: string
): Effect.fn.Return<DecisionPreview, Refusal> {
  const { place, attempt, progress } = yield* findUnknown(core, runId, key)
  const successSchema = (yield* findAction(core, place, attempt))?.action.successSchema
  return {
    round: place.round,
    attempt,
    successSchema,
    liveness: yield* Effect.promise(() => livenessOf(core, attempt.by)),
    state: stateToken(progress, shownOf(key, successSchema))
  }
})

const writeResult = Effect.fnUntraced(function* (core: Core, runId: string, key: string, result: Json) {
  const { place, attempt } = yield* findUnknown(core, runId, key)
  const found = yield* findAction(core, place, attempt)
  // With no schema to say where its secrets are, all of it may be one.
  if (!found) return { ok: true, text: successText("The result", result), masks: [["value"]] }
  const { action, services } = found
  yield* Effect.mapError(
    Effect.setContext(decodeEntered(action.successSchema, result), services),
    ({ message }) =>
      new Refusal({
        kind: "invalid",
        code: "result_invalid",
        message: `The result does not fit "${action.name}": ${message.slice(0, 2_000)}`
      })
  )
  return writeEncoded(Exit.succeed(result), action, `the action "${action.name}"`)
})

export const decideOutcome = Effect.fnUntraced(function* (
  core: Core,
  runId: string,
  key: string,
  decision: Decision,
  stamp: Stamp,
  state?: string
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
  const again = state === undefined ? undefined : yield* previewDecision(core, runId, key)
  const expected = again && { token: state!, shown: shownOf(key, again.successSchema) }
  return yield* Effect.promise(() =>
    core.writer.command(decide(runId, key, { name: decision._tag, entry }, stamp, expected))
  )
})
