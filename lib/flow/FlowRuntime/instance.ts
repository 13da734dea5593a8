/** The state of one execution, as the code that runs inside it sees it. */
import type * as Cause from "effect/Cause"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import type * as Fiber from "effect/Fiber"
import type * as Latch from "effect/Latch"
import * as Schema from "effect/Schema"
import type * as Scope from "effect/Scope"
import type * as Flow from "../Flow/model.ts"
import type { Handoff, LineageDeadline } from "../Flow/result.ts"

/** Why an execution is about to wait, as an operator will read it. */
export interface WaitingAnnotation {
  readonly reason: string
  readonly wakeAt?: number | undefined
  readonly token?: string | undefined
}

/** The schema of a `WaitingAnnotation`. */
export const WaitingAnnotation = Schema.Struct({
  reason: Schema.String,
  wakeAt: Schema.optional(Schema.Number),
  token: Schema.optional(Schema.String)
})

/** The bookkeeping of an execution's dispatches. */
export interface ActionState {
  /** Dispatches in flight. `latch` is open while there are none. */
  count: number
  readonly latch: Latch.Latch
  readonly nextOrdinal: (scope: string) => number
  readonly snapshots: Map<string, unknown>
  /** The allocation scopes that have a dispatch in flight. */
  readonly keylessInFlight: Set<string>
}

/** One execution's state. A runtime constructs it. */
export class FlowInstance extends Context.Service<
  FlowInstance,
  {
    readonly executionId: string
    /** The id of the lineage's first round. */
    readonly lineageId: string
    readonly flow: Flow.Any
    /** Closed when the round completes or hands off, and left open while it is parked. */
    readonly scope: Scope.Closeable
    suspended: boolean
    interrupted: boolean
    waiting: WaitingAnnotation | undefined
    handoff: Handoff | undefined
    cause: Cause.Cause<never> | undefined
    readonly lineageDeadline?: LineageDeadline | undefined
    /** The capability grants that earlier rounds handed on. */
    readonly capabilityCeilings?: ReadonlyArray<ReadonlyArray<string>> | undefined
    readonly actionState: ActionState
    /** The names of the deferreds that it suspended on. */
    awaiting?: Set<string> | undefined
    /** The names of the deferreds that it awaited and found complete, where a race keeps track of them. */
    awaited?: Set<string> | undefined
    /** The fiber that its code began on. It has suspended only once that fiber has stopped. */
    fiber?: Fiber.Fiber<unknown, unknown> | undefined
  }
>()("@smthrs/flow/FlowRuntime/FlowInstance") {}

/** Says how the execution is about to wait, in place of the default `timer` or `event`. */
export const annotateWaiting = (waiting: WaitingAnnotation | undefined): Effect.Effect<void, never, FlowInstance> =>
  Effect.map(FlowInstance, (instance) => {
    instance.waiting = waiting
  })
