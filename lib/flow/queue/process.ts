/** The caller's side of a queue: it offers an item, and waits for the answer. */
import * as Cause from "effect/Cause"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Option from "effect/Option"
import type * as PersistedQueue from "effect/persistence/PersistedQueue"
import type * as Schedule from "effect/Schedule"
import * as Schema from "effect/Schema"
import { digestJson } from "../../plan/digest.ts"
import { attemptPath } from "../Action/context.ts"
import { type CodecServices, construct, encodeJson } from "../codec.ts"
import { make as makeDeferred } from "../deferred/model.ts"
import { token } from "../deferred/token.ts"
import { awaitDeferred, peek, settle } from "../deferred/wait.ts"
import { wrapActionResult } from "../Flow/suspension.ts"
import { FlowInstance } from "../FlowRuntime/instance.ts"
import { FlowRuntime } from "../FlowRuntime/port.ts"
import { type DurableQueue, type Erased, itemsOf, type Needs, patiently, unfit, withdrawn } from "./model.ts"

/** Whether this attempt is the first to read the item's failure. A later one is a retry, and gets a new item. */
const ownsFailure = Effect.fnUntraced(function* (itemName: string) {
  const reader = makeDeferred(`${itemName}/failed`, { success: Schema.String })
  const attempt = attemptPath(yield* Effect.context())
  yield* wrapActionResult(settle(reader, Exit.succeed(attempt)), () => false)
  return (yield* awaitDeferred(reader)) === attempt
})

type OfferSchedule = Schedule.Schedule<unknown, PersistedQueue.PersistedQueueError>

const offerAndAwait = Effect.fnUntraced(function* (queue: Erased, input: unknown, schedule: OfferSchedule) {
  const { name, successSchema: success, errorSchema: error } = queue.deferred
  const value = yield* Effect.catch(construct(queue.payloadSchema, input), unfit(queue))
  const payload = yield* Effect.catch(encodeJson(queue.payloadSchema, value), unfit(queue))
  const key = queue.idempotencyKey(value)
  const instance = yield* FlowInstance
  const { openWait } = yield* FlowRuntime
  const waiting = { reason: "queue" }
  const items = yield* itemsOf(queue)
  for (let generation = 0; ; generation++) {
    const deferred = makeDeferred(`${name}/${digestJson([key, generation])}`, { success, error })
    if (Option.isNone(yield* peek(deferred))) {
      // The wait goes first, so that a step which is cut off during the offer has one to close.
      if (openWait) yield* openWait({ deferredName: deferred.name, waiting })
      // The token is the id as well, so that even an item whose content is lost still leads to its caller.
      const id = yield* token(deferred)
      const offer = Effect.catchTag(items.offer({ token: id, payload }, { id }), "SchemaError", Effect.die)
      // Counted as in flight, so that a call beside this one does not suspend the step before both have offered.
      yield* wrapActionResult(Effect.orDie(Effect.retry(offer, schedule)), () => false)
      instance.waiting = waiting
    }
    const exit = yield* Effect.exit(awaitDeferred(deferred))
    if (Exit.isFailure(exit) && Cause.squash(exit.cause) === withdrawn) continue
    if (Exit.isSuccess(exit) || Exit.hasInterrupts(exit) || (yield* ownsFailure(deferred.name))) return yield* exit
  }
})

/** Offers an item and suspends until a worker has handled it. Gives the handler's result, or fails as it did. */
export const process = <Payload extends Schema.Top, Success extends Schema.Top, Error extends Schema.Top>(
  self: DurableQueue<Payload, Success, Error>,
  payload: Payload["~type.make.in"],
  options?: { readonly retrySchedule?: OfferSchedule | undefined }
): Effect.Effect<
  Success["Type"],
  Error["Type"],
  Needs | FlowInstance | CodecServices<Payload> | Success["DecodingServices"] | Error["DecodingServices"]
> => offerAndAwait(self as unknown as Erased, payload, options?.retrySchedule ?? patiently) as Effect.Effect<never>
