/** An answer as its flow is to get it, from one that was given to a question with its passwords masked. */
import * as Effect from "effect/Effect"
import type { Json } from "../../../store/entries.ts"
import type { Reader } from "../../../store/Reader.ts"
import { unmaskAnswer } from "../../../store/secrets/choices.ts"
import { detailOf } from "../round/Waits.ts"

export const meantAnswer = (reader: Reader, waitId: number, given: Json): Effect.Effect<Json> =>
  Effect.promise(async () => {
    const wait = await reader.wait(waitId)
    const { question, passwords } = wait ? detailOf(wait) : {}
    return question && passwords ? unmaskAnswer(question, given, passwords) : given
  })
