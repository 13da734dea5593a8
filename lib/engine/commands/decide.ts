/** A person's decision about an irreversible step whose outcome is unknown. */
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import { IrreversibleRetryRequiresIdempotencyKey } from "../../flow/Action/errors.ts"
import { decodeEntered } from "../../flow/input/decodeEntered.ts"
import { sha256 } from "../../plan/digest.ts"
import type { Stamp } from "../../store/commands/audit.ts"
import { decide, type Ruling } from "../../store/commands/unknown.ts"
import type { AttemptData, Json } from "../../store/entries.ts"
import { findAction, findUnknown, previewDecision, shownOf } from "../analysis/preview/decision.ts"
import type { Decision } from "./Control.ts"
import { Refusal } from "../values/Refusal.ts"
import type { CommandParts } from "./CommandParts.ts"
import { successText, writeDefect, writeEncoded, type Written } from "../values/exits.ts"

const writeResult = Effect.fnUntraced(function* (core: CommandParts, runId: string, key: string, result: Json) {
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
  core: CommandParts,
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
