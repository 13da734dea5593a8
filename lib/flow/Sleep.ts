/** The step that waits for a time. The run is parked meanwhile, and holds no memory. */
import * as Effect from "effect/Effect"
import type * as Layer from "effect/Layer"
import * as Schema from "effect/Schema"
import { idempotencyKey } from "./Action/allocate.ts"
import { makeSystem } from "./Action/make.ts"
import { SleepRequestInvalid } from "./builtInErrors.ts"
import { parkUntil, recordedNow } from "./clock.ts"
import { isStorableTime } from "./duration.ts"
import type { FlowRuntime } from "./FlowRuntime/port.ts"

export { SleepRequestInvalid }

/** The action's tag. */
export const tag = "system/sleep"

/** Waits `millis` from when it is reached, or `until` an epoch time. */
export const action = makeSystem(tag, {
  payload: { millis: Schema.optional(Schema.Number), until: Schema.optional(Schema.Number) },
  error: SleepRequestInvalid
})

const sleep = Effect.fnUntraced(function* ({ millis, until }: typeof action.payloadSchema.Type) {
  if (millis === undefined && until === undefined) {
    return yield* new SleepRequestInvalid({ code: "missing_deadline", message: "A sleep needs millis or until" })
  }
  if (millis !== undefined && until !== undefined) {
    return yield* new SleepRequestInvalid({
      code: "ambiguous_deadline",
      message: "A sleep takes millis or until, not both"
    })
  }
  const startedAt = yield* recordedNow
  const dueAt = until ?? startedAt + millis!
  if ((millis ?? 0) < 0 || !Number.isFinite(dueAt) || !isStorableTime(Math.max(dueAt, startedAt))) {
    const message = until === undefined ? `${millis} ms is not a length of time to wait` : `${until} is not a time`
    return yield* new SleepRequestInvalid({ code: "invalid_deadline", message })
  }
  if (dueAt > startedAt) yield* parkUntil(`${tag}/${yield* idempotencyKey(tag)}`, dueAt)
})

/** The implementation. Our engine has it built in. */
export const layer: Layer.Layer<never, never, FlowRuntime> = action.toLayer(sleep)
