/** For an answer that arrives: which question it is to, whether its giver saw that, and what it means. */
import * as Effect from "effect/Effect"
import { TokenParsed } from "../../../flow/deferred/token.ts"
import { revisionOf } from "../../../flow/human/wording.ts"
import { isOverdue } from "../../../store/commands/complete.ts"
import type { Json, WaitDetail } from "../../../store/entries.ts"
import { findWait } from "../../../store/queries/answers.ts"
import type { Reader } from "../../../store/Reader.ts"
import { unmaskAnswer } from "../../../store/secrets/choices.ts"
import { maskDetail } from "../../../store/secrets/waits.ts"
import { parseExecutionId } from "../../../flow/roundIds.ts"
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

/** An answer that names no revision counts as one to the first wording, until its giver has read a later one. */
export const wasShown = (detail: WaitDetail, revision: string | undefined, actor?: string): boolean => {
  // People are given the revision of what they see, so it tells nothing of a password in the question.
  const { question, reworded } = maskDetail(detail)
  if (revision !== undefined) return question !== undefined && revision === revisionOf(question)
  return !reworded || (actor !== undefined && reworded.readBy.includes(actor))
}

/** An answer as its flow is to get it, from one that was given to a question with its passwords masked. */
export const meantAnswer = (reader: Reader, waitId: number, given: Json): Effect.Effect<Json> =>
  Effect.promise(async () => {
    const wait = await reader.wait(waitId)
    const { question, passwords } = wait ? detailOf(wait) : {}
    return question && passwords ? unmaskAnswer(question, given, passwords) : given
  })
