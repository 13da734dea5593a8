/** Finds a question by the token of its deferred, for `HumanTask.answer`. */
import * as Effect from "effect/Effect"
import { TokenParsed } from "../../../flow/deferred/token.ts"
import { isOverdue } from "../../../store/commands/complete.ts"
import { findWait } from "../../../store/queries/answers.ts"
import type { Reader } from "../../../store/Reader.ts"
import { maskDetail } from "../../../store/secrets/waits.ts"
import { parseExecutionId } from "../../values/executionIds.ts"
import { detailOf } from "../round/Waits.ts"

/** The question that takes an answer at this token now, with the id of its wait. */
export const openQuestionAt = Effect.fnUntraced(function* (reader: Reader, token: string, now: number) {
  const parsed = yield* Effect.orElseSucceed(TokenParsed.parse(token), () => undefined)
  if (!parsed) return undefined
  const { runId, round = 0 } = parseExecutionId(parsed.executionId)
  const run = yield* Effect.promise(() => reader.run({ id: runId }))
  const wait = run && (yield* Effect.promise(() => findWait(reader.client, run.no, round, parsed.deferredName)))
  if (wait?.state !== "open" || isOverdue(wait, now)) return undefined
  const detail = maskDetail(detailOf(wait))
  return detail.question && detail.token === token ? { waitId: wait.id, question: detail.question } : undefined
})
