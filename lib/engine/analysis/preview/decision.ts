/** What a person is shown before deciding about an irreversible step whose outcome is unknown. */
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { jsonCodec } from "../../../flow/codec.ts"
import { progressOf, stateToken } from "../../../store/commands/state.ts"
import type { AttemptData } from "../../../store/entries.ts"
import type { Environment } from "../../runtime/Environment.ts"
import type { RunAtRound } from "../../runtime/round/openRound.ts"
import { livenessOf } from "../../runtime/step/originator.ts"
import { refusalFor } from "../../values/refusals.ts"
import { lookAhead } from "../lookAhead/lookAhead.ts"
import { actionOf } from "../lookAhead/nodeKinds.ts"
import { findRun, openRun } from "../openRun.ts"

/**
 * A step is found by replaying up to it, or else by its name in the plan, since a replay leaves out the loser of a
 * race. One that another step dispatches is checked when the run comes to it.
 */
export const findAction = Effect.fnUntraced(function* (
  env: Environment,
  run: RunAtRound,
  { key, action: name }: AttemptData
) {
  const { round, code } = yield* Effect.orDie(openRun(env, run))
  if (!code) return undefined
  const { services } = code
  const reached = (yield* lookAhead(round, { kind: "wake" }).rehearse(code)).round.holderOf(key)?.reached.get(key)
  if (reached?.name === name) return { action: reached, services }

  const { nodes } = yield* Effect.catchCause(code.graph, () => Effect.succeed({ nodes: [] }))
  const action = nodes.map(actionOf).find((declared) => declared?.name === name)
  return action && { action, services }
})

export const findUnknown = Effect.fnUntraced(function* (env: Environment, runId: string, key: string) {
  const { reader } = env
  const run = yield* findRun(env, runId)
  const progress = yield* Effect.promise(() => progressOf(reader.client, run))
  const step = (yield* Effect.promise(() => reader.unknownSteps(run.no))).get(key)
  return step
    ? { place: { ...run, round: step.round }, attempt: step.data, progress }
    : yield* refusalFor("outcome_known")
})

export const shownOfDecision = (key: string, schema: Schema.Constraint | undefined) => [
  key,
  schema && Schema.toJsonSchemaDocument(jsonCodec(schema))
]

/** What a person needs in order to look a step up in the outside system, and to say what it did. */
export const previewDecision = Effect.fnUntraced(function* (env: Environment, runId: string, key: string) {
  const { place, attempt, progress } = yield* findUnknown(env, runId, key)
  const successSchema = (yield* findAction(env, place, attempt))?.action.successSchema
  return {
    round: place.round,
    attempt,
    /** What the result is checked against. An action that only another step's body knows has none. */
    successSchema,
    liveness: yield* Effect.promise(() => livenessOf(env, attempt.by)),
    state: stateToken(progress, shownOfDecision(key, successSchema))
  }
})
