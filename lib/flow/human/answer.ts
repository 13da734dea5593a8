/** Answering a question from outside its run. */
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Schema from "effect/Schema"
import * as DurableDeferred from "../DurableDeferred.ts"
import { FlowRuntime } from "../FlowRuntime/port.ts"
import { checkAnswerBounds } from "./bounds.ts"

/** An answer that was not stored: it is too large or not JSON, or its question is not open. */
export class HumanAnswerInvalid extends Schema.TaggedError<HumanAnswerInvalid>()("@smthrs/flow/HumanAnswerInvalid", {
  code: Schema.Literals(["answer_invalid", "answer_not_open"]).pipe(
    Schema.withConstructorDefault(Effect.succeed("answer_invalid" as const))
  ),
  message: Schema.String
}) {}

/** The deferred of one attempt at a question. Each has its own, because a deferred is completed only once. */
export const deferred = (name: string, attempt: number): DurableDeferred.DurableDeferred<typeof Schema.Json> =>
  DurableDeferred.make(`WaitFor/${name}#${attempt}`, { success: Schema.Json })

/** Records an answer to an open question. It does not check that it fits, nor who gives it. */
export const answer: (options: {
  readonly token: DurableDeferred.Token
  readonly value: Schema.Json
}) => Effect.Effect<void, DurableDeferred.TokenInvalid | HumanAnswerInvalid, FlowRuntime> = Effect.fnUntraced(
  function* ({ token, value }) {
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
    const outcome = yield* (yield* FlowRuntime).deferredDoneIfWaiting(deferred(name, Number(attempt)), completion)
    if (outcome === "Completed") return undefined
    const message = outcome === "Existing" ? "The question has already been settled" : "The question is not open"
    return yield* new HumanAnswerInvalid({ code: "answer_not_open", message })
  }
)
