/** The worker's side of a queue: it takes items, and answers their callers. */
import * as Cause from "effect/Cause"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Layer from "effect/Layer"
import * as Predicate from "effect/Predicate"
import type * as Schema from "effect/Schema"
import { type CodecServices, decodeJson } from "../codec.ts"
import { TokenParsed } from "../deferred/token.ts"
import { withoutInterrupts } from "../Flow/suspension.ts"
import { FlowRuntime } from "../FlowRuntime/port.ts"
import { type DurableQueue, type Erased, itemsOf, type Needs, patiently, unfit } from "./model.ts"

/** An item that has taken this many workers down with it is not given to another. */
const maxDeliveries = 10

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
