/** A queue's declaration, and what its callers and its workers share. */
import * as Effect from "effect/Effect"
import * as PersistedQueue from "effect/persistence/PersistedQueue"
import * as Schedule from "effect/Schedule"
import * as Schema from "effect/Schema"
import { type DurableDeferred, make as makeDeferred } from "../deferred/model.ts"
import type { FlowRuntime } from "../FlowRuntime/port.ts"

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
export type Erased = DurableQueue<Schema.Top, Schema.Top, Schema.Top>
export type Needs = FlowRuntime | PersistedQueue.PersistedQueueFactory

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

/** The defect that answers an item which was dropped unhandled, since its caller had stopped waiting. */
export const withdrawn = "signalbox/DurableQueue/withdrawn"

export const patiently = Schedule.min([Schedule.exponential("250 millis"), Schedule.spaced("1 minute")])

// The worker judges items itself. PersistedQueue would set a bad one aside, and nobody would tell its caller.
export const itemsOf = ({ name }: Erased) =>
  PersistedQueue.make({ name: `DurableQueue/${name}`, schema: Schema.Json, maxAttempts: 2 ** 31 - 1 })

export const unfit = (queue: Erased) => (error: Schema.SchemaError) =>
  Effect.die(new TypeError(`The payload for the queue "${queue.name}" does not fit its schema: ${error.message}`))
