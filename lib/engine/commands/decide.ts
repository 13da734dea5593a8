/** Records what became of an irreversible step whose outcome is unknown, so that its run can go on. */
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import { IrreversibleRetryRequiresIdempotencyKey } from "../../flow/Action/errors.ts"
import { decodeEntered } from "../../flow/input/decodeEntered.ts"
import { sha256 } from "../../plan/digest.ts"
import { decide, type Ruling } from "../../store/commands/unknown.ts"
import type { AttemptData, Json } from "../../store/entries.ts"
import { findAction, findUnknown, previewDecision, shownOfDecision } from "../analysis/preview/decision.ts"
import type { Environment } from "../runtime/Environment.ts"
import { successText, writeBuiltInError, writeDefect, writeEncoded, type Written } from "../values/exits.ts"
import { invalid, refusing } from "../values/refusals.ts"
import { type By, transact, type WriteParts } from "./transact.ts"

export type Decision =
  | { readonly _tag: "happened"; readonly result: Json }
  | { readonly _tag: "did_not_happen" }
  | { readonly _tag: "fail" }

/** The stored form of the result that a person says the step had. */
const writeResult = Effect.fnUntraced(function* (env: Environment, runId: string, key: string, result: Json) {
  const { place, attempt } = yield* findUnknown(env, runId, key)
  const found = yield* findAction(env, place, attempt)
  // With no schema to say where its secrets are, all of it may be one.
  if (!found) return { ok: true, text: successText("The result", result), masks: [["value"]] }
  const { action, services } = found
  yield* Effect.mapError(Effect.setContext(decodeEntered(action.successSchema, result), services), ({ message }) =>
    invalid("result_invalid", `The result does not fit "${action.name}": ${message.slice(0, 2_000)}`)
  )
  return writeEncoded(Exit.succeed(result), action, `the action "${action.name}"`)
})

/** An attempt that threw or timed out fails with that, so that a `Node.catch` sees it. One that was cut off has no error. */
const failureOf = ({ action: actionName, attempt, failure }: AttemptData): Written =>
  failure === undefined
    ? writeDefect(new IrreversibleRetryRequiresIdempotencyKey({ actionName, attempt }))
    : writeBuiltInError(failure)

export const makeDecide = (parts: WriteParts & Environment) =>
  Effect.fnUntraced(function* (runId: string, key: string, decision: Decision, by: By, state?: string) {
    const decidedBy = by.actor
    const outcome = ({ failure, ...attempt }: AttemptData, { ok, text, masks }: Written) => ({
      kind: "outcome" as const,
      data: JSON.stringify({
        ...attempt,
        ok,
        digest: sha256(text),
        exitMasks: masks,
        mayHaveTakenEffect: (!ok && failure !== undefined) || undefined,
        decidedBy
      }),
      exit: text
    })
    const result = decision._tag === "happened" ? yield* writeResult(parts, runId, key, decision.result) : undefined
    const entry: Ruling["entry"] = (attempt) => {
      if (decision._tag === "did_not_happen")
        return { kind: "cleared", data: JSON.stringify({ ...attempt, decidedBy }) }
      return outcome(attempt, result ?? failureOf(attempt))
    }
    const again = state === undefined ? undefined : yield* previewDecision(parts, runId, key)
    const expected = again && { token: state!, shown: shownOfDecision(key, again.successSchema) }
    yield* transact(parts, by, (stamp) => decide(runId, key, { name: decision._tag, entry }, stamp, expected))
  }, refusing)
