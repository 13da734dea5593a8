/** The failure that a run under `SuspendOnFailure` is parked on, read back from its record. */
import * as Cause from "effect/Cause"
import * as Effect from "effect/Effect"
import * as Predicate from "effect/Predicate"
import { failureSchemaOf } from "../../../flow/builtInErrors.ts"
import { decodeJson } from "../../../flow/codec.ts"
import type * as Flow from "../../../flow/Flow/model.ts"
import { type Json, waitReasons } from "../../../store/entries.ts"
import { foldHistory, lastAttempt } from "../../../store/history.ts"
import type { Reader } from "../../../store/Reader.ts"
import { parseExit } from "../../../store/records.ts"
import { reviveDefect } from "../../values/defects.ts"
import { detailOf } from "../round/Waits.ts"
import type { Outcome } from "../step/middleware.ts"
import { consentToRetry } from "../step/retry.ts"

const typed = (flow: Flow.Any, json: Json, orElse: () => unknown) =>
  Effect.orElseSucceed(decodeJson(failureSchemaOf(flow.errorSchema, json), json), orElse)

const failureOfStep = (flow: Flow.Any, { data, exit }: Outcome) => {
  const stored = parseExit(exit)
  const reasons = stored._tag === "Failure" ? stored.cause : []
  const reason = reasons.find(({ _tag }) => _tag === "Fail") ?? reasons[0]
  if (reason?._tag === "Die") return Effect.succeed(reviveDefect(reason.defect))
  const unreadable = () => new Error(`The step "${data.action}" failed`)
  if (reason?._tag !== "Fail") return Effect.sync(unreadable)
  // Only a schema turns the stored secrets back into Redacted values.
  return typed(flow, reason.error, () => (data.exitMasks ? unreadable() : reason.error))
}

/** Like the cause that `Flow.intoResult` gives, it holds the failure as a defect. */
export const parkedFailure = Effect.fnUntraced(function* (
  reader: Reader,
  flow: Flow.Any,
  runNo: number,
  round: number
) {
  const waits = (yield* Effect.promise(() => reader.waits(runNo, round))).filter(
    ({ state, reason }) => state === "open" && reason === waitReasons.failure
  )
  if (!waits[0]) return undefined
  const names = new Set(waits.map(({ name }) => name))
  const { rows, plans } = yield* Effect.promise(() => reader.round(runNo, round))
  const [first] = [...foldHistory(rows, plans).steps.values()]
    .map(lastAttempt)
    .filter((attempt): attempt is Outcome => attempt.state === "outcome" && names.has(consentToRetry(attempt.data)))
    .toSorted((a, b) => a.seq - b.seq)
  if (first) return Cause.die(yield* failureOfStep(flow, first))

  const { failure, message } = detailOf(waits[0])
  if (failure === undefined) return Cause.die(new Error(message))
  const isDefect: boolean = Predicate.hasProperty(failure, "stack") && !Predicate.hasProperty(failure, "_tag")
  return Cause.die(isDefect ? reviveDefect(failure) : yield* typed(flow, failure, () => reviveDefect(failure)))
})
