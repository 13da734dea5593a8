/** Answering a question from outside its run. */
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Schema from "effect/Schema"
import * as DurableDeferred from "../DurableDeferred.ts"
import { FlowRuntime } from "../FlowRuntime/port.ts"
import { nthAddress } from "./address.ts"
import { checkAnswerBounds } from "./bounds.ts"
import { revisionOf } from "./wording.ts"

/** An answer that was not stored: it is too large or not JSON, or its question is not open or has changed. */
export class HumanAnswerInvalid extends Schema.TaggedError<HumanAnswerInvalid>()("@smthrs/flow/HumanAnswerInvalid", {
  code: Schema.Literals(["answer_invalid", "answer_not_open", "question_changed"]).pipe(
    Schema.withConstructorDefault(Effect.succeed("answer_invalid" as const))
  ),
  message: Schema.String,
  /** With `question_changed`, what is asked now. Give its `revision` with the answer to that. */
  question: Schema.optionalKey(
    Schema.Struct({ prompt: Schema.String, context: Schema.optional(Schema.Json), revision: Schema.String })
  )
}) {}

/**
 * The deferred of one attempt at a question. Each has its own, because a deferred is completed only once. Where an
 * execution asks several questions of one name, `occurrence` counts them from 1, in the order in which they were asked.
 */
export const deferred = (
  name: string,
  attempt: number,
  occurrence = 1
): DurableDeferred.DurableDeferred<typeof Schema.Json> =>
  DurableDeferred.make(`WaitFor/${nthAddress(name, occurrence)}#${attempt}`, { success: Schema.Json })

/** Records an answer to an open question. It does not check that it fits, nor who gives it. */
export const answer: (options: {
  readonly token: DurableDeferred.Token
  readonly value: Schema.Json
  /** The wording that the answer is to. Without one, it is to the wording that the question was first asked with. */
  readonly revision?: string | undefined
}) => Effect.Effect<void, DurableDeferred.TokenInvalid | HumanAnswerInvalid, FlowRuntime> = Effect.fnUntraced(
  function* ({ token, value, revision }) {
    const { flowName, executionId, deferredName } = yield* DurableDeferred.TokenParsed.parse(token)
    const [, name, attempt] = /^WaitFor\/(.+)#([1-9]\d*)$/s.exec(deferredName) ?? []
    if (name === undefined) {
      return yield* new DurableDeferred.TokenInvalid({
        code: "deferred_mismatch",
        message: "The token is not for a question"
      })
    }
    const excess = checkAnswerBounds(value)
    if (excess !== undefined) return yield* new HumanAnswerInvalid({ message: excess })

    const completion = { flowName, executionId, deferredName, exit: Exit.succeed(value), reason: "approval", token }
    const runtime = yield* FlowRuntime
    const outcome = yield* runtime.deferredDoneIfWaiting(deferred(name, Number(attempt)), { ...completion, revision })
    if (outcome === "Completed") return undefined
    const open = outcome === "NotWaiting" && runtime.openQuestion ? yield* runtime.openQuestion(token) : undefined
    if (open) {
      return yield* new HumanAnswerInvalid({
        code: "question_changed",
        message: "The question has changed. Read this error's question, and answer again with its revision",
        question: { prompt: open.prompt, context: open.context, revision: revisionOf(open) }
      })
    }
    const message = outcome === "Existing" ? "The question has already been settled" : "The question is not open"
    return yield* new HumanAnswerInvalid({ code: "answer_not_open", message })
  }
)
