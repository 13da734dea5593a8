/** Answers an open question. The caller checks that the answer fits it. */
import * as Effect from "effect/Effect"
import { checkAnswerBounds } from "../../flow/human/bounds.ts"
import { answer } from "../../store/commands/complete.ts"
import { noteCaller } from "../../store/commands/reword.ts"
import type { Json, WaitDetail } from "../../store/entries.ts"
import { meantAnswer, wasShown } from "../runtime/questions/answering.ts"
import { type RefreshParts, refreshQuestion } from "../runtime/questions/reword.ts"
import { successText } from "../values/exits.ts"
import { invalid } from "../values/refusals.ts"
import { type By, type Check, transact, type WriteParts } from "./transact.ts"

/** `revision` names the wording that the person saw. The command succeeds only if this answer is the one recorded. */
export const makeAnswer = (parts: WriteParts & RefreshParts) =>
  Effect.fnUntraced(function* <E = never>(
    waitId: number,
    value: Json,
    { revision, ...by }: By & { readonly revision?: string | undefined },
    check?: Check<E>
  ) {
    const excess = checkAnswerBounds(value)
    if (excess !== undefined) return yield* invalid("answer_invalid", excess)
    yield* refreshQuestion(parts, waitId)
    const meant = yield* meantAnswer(parts.reader, waitId, value)
    const isCurrent = (detail: WaitDetail) => wasShown(detail, revision, by.actor)
    yield* transact(parts, by, (stamp) => answer(waitId, successText("The answer", meant), stamp, isCurrent), check)
  })

/** Notes that `actor` was shown this revision of a reworded question, and so may answer it without naming one. */
export const makeNoteRead =
  ({ writer }: WriteParts) =>
  (waitId: number, actor: string, revision: string) =>
    // A failure is ignored, so that a question can be read while the store cannot be written.
    Effect.tryPromise(() =>
      writer.command((tx) => noteCaller(tx, waitId, "readBy", actor, (detail) => wasShown(detail, revision)))
    ).pipe(Effect.ignore)
