/** The human-task action, and the loop that asks until an answer fits. */
import * as Clock from "effect/Clock"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import type * as Layer from "effect/Layer"
import * as Option from "effect/Option"
import * as Schema from "effect/Schema"
import * as Struct from "effect/Struct"
import type * as Node from "../../plan/Node.ts"
import type * as Planned from "../../plan/Planned.ts"
import { builtInActions } from "../../plan/stepKind.ts"
import { joinText, piecesOfText } from "../../plan/text.ts"
import { isPlainObject } from "../../plan/values.ts"
import { InputIdentity } from "../Action/declared.ts"
import { make as makeAction, makeSystem } from "../Action/make.ts"
import { HumanTaskFailed } from "../builtInErrors.ts"
import type { PlannedPayload } from "../Action/model.ts"
import { armClock, recordedNow } from "../clock.ts"
import { token } from "../deferred/token.ts"
import { peek, settle, suspendOn } from "../deferred/wait.ts"
import { annotateWaiting, FlowInstance } from "../FlowRuntime/instance.ts"
import type { FlowRuntime, Question } from "../FlowRuntime/port.ts"
import { noteAwaiting } from "../strand.ts"
import { ownAddress } from "./address.ts"
import { deferred } from "./answer.ts"
import { defaultMaxAttempts } from "./limits.ts"
import { clip, retain } from "./rejections.ts"
import { checkRequest } from "./request.ts"
import { Kind, validate } from "./validate.ts"

export { HumanTaskFailed }

/** The action's tag. */
export const tag = "system/human-task"

/** An edit to the wording or the routing leaves a step the same step. The engine compares wordings by itself. */
const identityOf = (input: Schema.Json) => ({
  ...Struct.omit(input as Record<string, Schema.Json>, ["assignees", "context", "excludeStarter", "promptParts"]),
  prompt: null
})

const declared = makeSystem(tag, {
  payload: {
    name: Schema.String,
    kind: Kind,
    prompt: Schema.String,
    /** Filled in for a prompt that is a `Node.text`: the Markdown and the values in it, in turn. */
    promptParts: Schema.optional(Schema.Array(Schema.String)),
    options: Schema.optional(Schema.Array(Schema.String)),
    schema: Schema.optional(Schema.Json),
    timeoutMs: Schema.optional(Schema.Number),
    maxAttempts: Schema.optional(Schema.Number),
    /** Who may answer: people by their email address, and groups by name. Without any, every operator may. */
    assignees: Schema.optional(Schema.Array(Schema.String)),
    /** Shown beside the question. */
    context: Schema.optional(Schema.Json),
    /** Whoever started the run may not answer. */
    excludeStarter: Schema.optional(Schema.Boolean)
  },
  success: Schema.Json,
  error: HumanTaskFailed,
  annotations: Context.make(InputIdentity, identityOf)
})

/** A prompt that is a `Node.text` keeps its pieces, so that the values in it are not read as Markdown. */
const withPromptParts = <Request>(request: Request): Request => {
  const pieces = isPlainObject(request) ? piecesOfText(request.prompt) : undefined
  return pieces && pieces.length > 1 ? { ...request, promptParts: pieces.map((piece) => joinText([piece])) } : request
}

type Declared = typeof declared
type Fields = Declared["payloadSchema"]["~type.make.in"]
type PlannedFields = { readonly [Key in keyof Fields]: PlannedPayload<Fields[Key]> }
type Asked = ReturnType<Declared["call"]>

/** A `confirm` question gives a boolean, which `Node.when` can decide on. */
interface QuestionAction extends Omit<Declared, "call"> {
  readonly call: <K extends PlannedPayload<typeof Kind.Type> = typeof Kind.Type>(
    request: (PlannedFields & { readonly kind: K }) | Planned.Of<Fields>
  ) => Node.Node<[K] extends ["confirm"] ? boolean : Schema.Json, Node.Error<Asked>, Node.Services<Asked>>
}

/** Asks a person, and gives their answer. Two calls share it only if they are equal, and in one call of a body. */
export const action = { ...declared, call: (request) => declared.call(withPromptParts(request)) } as QuestionAction

/** One clock covers every attempt. */
const startTimeout = Effect.fnUntraced(function* (address: string, timeoutMs: number) {
  const dueAt = Math.min((yield* recordedNow) + timeoutMs, Number.MAX_SAFE_INTEGER)
  const clock = yield* armClock(`${tag}/${address}`, dueAt)
  const hasPassed = Option.isSome(yield* peek(clock)) || (yield* Clock.currentTimeMillis) >= dueAt
  return { dueAt, clockName: clock.name, hasPassed }
})

type Timeout = Effect.Success<ReturnType<typeof startTimeout>>

/** The exit of one attempt: an answer, or a failure if its time ran out. */
const awaitAnswer = Effect.fnUntraced(function* (address: string, question: Question, timeout: Timeout | undefined) {
  const reply = deferred(address, question.attempt)
  // The timeout competes for the same deferred as the answer, so it can never overturn one.
  if (timeout?.hasPassed) yield* settle(reply, Exit.die("The question's deadline passed"), timeout.dueAt)
  const exit = yield* peek(reply)
  if (Option.isSome(exit)) return exit.value
  if (timeout) noteAwaiting(yield* FlowInstance, [timeout.clockName])
  yield* annotateWaiting({ reason: "approval", token: yield* token(reply), ...(timeout && { wakeAt: timeout.dueAt }) })
  return yield* suspendOn(reply.name, question)
})

const recordRejection = (reason: string) =>
  makeAction({ name: builtInActions.answerRejection, success: Schema.String, execute: Effect.succeed(reason) })

const ask = Effect.fnUntraced(function* (request: typeof action.payloadSchema.Type) {
  const { timeoutMs, maxAttempts = defaultMaxAttempts, ...asked } = request
  const { name } = asked
  const rejections: Array<string> = []
  const failure = (code: HumanTaskFailed["code"], attempts: number, message: string) =>
    new HumanTaskFailed({ code, task: clip(name), attempts, rejections: retain(rejections), message })

  const invalid = checkRequest(request)
  if (invalid !== undefined) return yield* failure("request_invalid", 0, invalid)
  const address = yield* ownAddress(name)
  const timeout = timeoutMs === undefined ? undefined : yield* startTimeout(address, timeoutMs)

  for (let attempt = 1; attempt <= maxAttempts; attempt++) {
    const question = { ...asked, attempt, maxAttempts, rejection: rejections.at(-1) }
    const exit = yield* awaitAnswer(address, question, timeout)
    if (Exit.isFailure(exit)) return yield* failure("timeout", attempt, `Nobody answered "${clip(name)}" in time`)
    const rejection = validate(exit.value, request)
    if (rejection === undefined) return exit.value
    rejections.push(yield* recordRejection(rejection))
  }
  return yield* failure("rejected", maxAttempts, `No answer to "${clip(name)}" fitted, in ${maxAttempts} attempts`)
})

/** The implementation. Our engine has it built in. */
export const layer: Layer.Layer<never, never, FlowRuntime> = action.toLayer(ask)
