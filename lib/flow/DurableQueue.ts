/** Hands work to a pool of workers, and parks the run until one of them has done it. */
import * as Cause from "effect/Cause"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Layer from "effect/Layer"
import * as Option from "effect/Option"
import * as PersistedQueue from "effect/persistence/PersistedQueue"
import * as Predicate from "effect/Predicate"
import * as Schedule from "effect/Schedule"
import * as Schema from "effect/Schema"
import { digestJson } from "../plan/digest.ts"
import { attemptPath } from "./Action/context.ts"
import { type CodecServices, construct, decodeJson, encodeJson } from "./codec.ts"
import { type DurableDeferred, make as makeDeferred } from "./deferred/model.ts"
import { token, TokenParsed } from "./deferred/token.ts"
import { awaitDeferred, peek, settle } from "./deferred/wait.ts"
import { withoutInterrupts, wrapActionResult } from "./Flow/suspension.ts"
import { FlowInstance } from "./FlowRuntime/instance.ts"
import { FlowRuntime } from "./FlowRuntime/port.ts"

/** Marks a value as a queue. */
export const TypeId = "@smthrs/flow/DurableQueue"
export type TypeId = typeof TypeId

/** A named queue: what its items hold, what tells them apart, and what a worker answers with. */
export interface DurableQueue<
  Payload extends Schema.Top,
  Success extends Schema.Top = Schema.Void,
  Error extends Schema.Top = Schema.Never
> {
  readonly [TypeId]: TypeId
  readonly name: string
  readonly payloadSchema: Payload
  readonly idempotencyKey: (payload: Payload["Type"]) => string
  readonly deferred: DurableDeferred<Success, Error>
}

type SchemaOf<Payload> = Payload extends Schema.Struct.Fields ? Schema.Struct<Payload> : Extract<Payload, Schema.Top>
type Erased = DurableQueue<Schema.Top, Schema.Top, Schema.Top>
type Needs = FlowRuntime | PersistedQueue.PersistedQueueFactory

/** Declares a queue. In one execution, payloads with the same key are one item. */
export const make = <
  Payload extends Schema.Top | Schema.Struct.Fields,
  Success extends Schema.Top = Schema.Void,
  Error extends Schema.Top = Schema.Never
>(options: {
  readonly name: string
  readonly payload: Payload
  readonly idempotencyKey: (payload: SchemaOf<Payload>["Type"]) => string
  readonly success?: Success | undefined
  readonly error?: Error | undefined
}): DurableQueue<SchemaOf<Payload>, Success, Error> => {
  const { name, payload, idempotencyKey } = options
  return {
    [TypeId]: TypeId,
    name,
    payloadSchema: (Schema.isSchema(payload) ? payload : Schema.Struct(payload)) as SchemaOf<Payload>,
    idempotencyKey,
    deferred: makeDeferred(`DurableQueue/${name}`, options)
  }
}

/** An item that has taken this many workers down with it is not given to another. */
const maxDeliveries = 10

const patiently = Schedule.min([Schedule.exponential("250 millis"), Schedule.spaced("1 minute")])

// The worker judges items itself. PersistedQueue would set a bad one aside, and nobody would tell its caller.
const itemsOf = ({ name }: Erased) =>
  PersistedQueue.make({ name: `DurableQueue/${name}`, schema: Schema.Json, maxAttempts: 2 ** 31 - 1 })

const unfit = (queue: Erased) => (error: Schema.SchemaError) =>
  Effect.die(new TypeError(`The payload for the queue "${queue.name}" does not fit its schema: ${error.message}`))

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
  const items = yield* itemsOf(queue)
  for (let generation = 0; ; generation++) {
    const deferred = makeDeferred(`${name}/${digestJson([key, generation])}`, { success, error })
    if (Option.isNone(yield* peek(deferred))) {
      // The token is the id as well, so that even an item whose content is lost still leads to its caller.
      const id = yield* token(deferred)
      const offer = Effect.catchTag(items.offer({ token: id, payload }, { id }), "SchemaError", Effect.die)
      // Counted as in flight, so that a call beside this one does not suspend the step before both have offered.
      yield* wrapActionResult(Effect.orDie(Effect.retry(offer, schedule)), () => false)
      instance.waiting = { reason: "queue" }
    }
    const exit = yield* Effect.exit(awaitDeferred(deferred))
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

type Handler = (payload: never) => Effect.Effect<unknown, unknown, unknown>

const handle = Effect.fnUntraced(function* (queue: Erased, handler: Handler, item: Schema.Json, deliveries: number) {
  const refuse = (why: string) => Effect.die(new Error(`An item of the queue "${queue.name}" ${why}`))
  if (deliveries > maxDeliveries) return yield* refuse(`was begun ${maxDeliveries} times and never finished`)
  if (!Predicate.hasProperty(item, "payload")) return yield* refuse("is damaged")
  const payload = yield* Effect.catch(decodeJson(queue.payloadSchema, item.payload), unfit(queue))
  return yield* Effect.catchCause(handler(payload as never), (cause) =>
    Cause.hasInterruptsOnly(cause)
      ? refuse("was interrupted by its handler")
      : Effect.failCause(withoutInterrupts(cause))
  )
})

const isOutage = (defect: unknown) => Predicate.isTagged(defect, "signalbox/StoreUnavailable")

/** A result that cannot be stored reaches the caller as a defect. One that cannot be stored yet is held until it can. */
const answer = Effect.fnUntraced(function* (queue: Erased, id: string, result: Exit.Exit<unknown, unknown>) {
  const { flowName, executionId, deferredName } = yield* TokenParsed.parse(id)
  const runtime = yield* FlowRuntime
  const deferred = { ...queue.deferred, name: deferredName }
  const record = (exit: Exit.Exit<unknown, unknown>) =>
    Effect.uninterruptible(runtime.deferredDone(deferred, { flowName, executionId, deferredName, exit })).pipe(
      Effect.catchDefect(Effect.fail),
      Effect.retry({ while: isOutage, schedule: patiently })
    )
  yield* Effect.catch(record(result), (refusal) => record(Exit.die(refusal)))
})

const work = Effect.fnUntraced(function* (queue: Erased, handler: Handler, concurrency: number) {
  const items = yield* itemsOf(queue)
  const next = items
    .take((item, { id, attempts }) =>
      Effect.flatMap(Effect.exit(handle(queue, handler, item, attempts)), (exit) => answer(queue, id, exit))
    )
    .pipe(
      Effect.sandbox,
      Effect.tapError((cause) => Effect.logWarning(`A worker of the queue "${queue.name}" met a fault`, cause)),
      Effect.retry(patiently)
    )
  yield* Effect.replicateEffect(Effect.forever(next), concurrency, { concurrency, discard: true })
})

type WorkerNeeds<Payload extends Schema.Top, Result extends Schema.Top> =
  | Needs
  | CodecServices<Payload>
  | Result["EncodingServices"]

/** Handles the queue's items until it is interrupted, one at a time by default. An item may be handled more than once. */
export const makeWorker = <Payload extends Schema.Top, Success extends Schema.Top, Error extends Schema.Top, R>(
  self: DurableQueue<Payload, Success, Error>,
  f: (payload: Payload["Type"]) => Effect.Effect<NoInfer<Success>["Type"], NoInfer<Error>["Type"], R>,
  options?: { readonly concurrency?: number | undefined }
): Effect.Effect<never, never, R | WorkerNeeds<Payload, Success | Error>> => {
  const concurrency = options?.concurrency ?? 1
  if (!Number.isSafeInteger(concurrency) || concurrency < 1) {
    throw new RangeError(`concurrency of the queue "${self.name}" must be a whole number of at least 1`)
  }
  return work(self as unknown as Erased, f, concurrency) as Effect.Effect<never>
}

/** `makeWorker` as a layer: the worker runs for as long as the layer is open. */
export const worker = <Payload extends Schema.Top, Success extends Schema.Top, Error extends Schema.Top, R>(
  self: DurableQueue<Payload, Success, Error>,
  f: (payload: Payload["Type"]) => Effect.Effect<NoInfer<Success>["Type"], NoInfer<Error>["Type"], R>,
  options?: { readonly concurrency?: number | undefined }
): Layer.Layer<never, never, R | WorkerNeeds<Payload, Success | Error>> =>
  Layer.effectDiscard(Effect.forkScoped(makeWorker(self, f, options)))
