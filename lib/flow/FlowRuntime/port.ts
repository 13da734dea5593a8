/** The port between the authoring library and whatever runs it. */
import * as Context from "effect/Context"
import type * as Effect from "effect/Effect"
import type * as Exit from "effect/Exit"
import type * as Option from "effect/Option"
import type * as Schema from "effect/Schema"
import type * as Action from "../Action/model.ts"
import type { DurableClock } from "../DurableClock.ts"
import type * as DurableDeferred from "../DurableDeferred.ts"
import type * as Flow from "../Flow/model.ts"
import type { Result } from "../Flow/result.ts"
import type { RetryPolicy } from "../RetryPolicy.ts"
import type { BuildOptions, Graph, GraphNode } from "../graph/model.ts"
import type { CancelRequestFailed, FlowExecutionNotFound } from "./errors.ts"
import type { FlowInstance, WaitingAnnotation } from "./instance.ts"
import type { IrreversibleWork } from "./irreversibleWork.ts"
import type { LoopRecord } from "./loops.ts"
import type { NodeListener, NodeRecord, NodeRecorder } from "./records.ts"

/** What came of completing a deferred only if its run waits on it. */
export type DeferredDoneIfWaitingOutcome = "Completed" | "Existing" | "NotWaiting"

/** A plain `resume` is an operator's consent to recover. A `delegated` one leaves a quarantined run as it is. */
export interface ResumeOptions {
  readonly delegated?: boolean | undefined
}

/** The address of a deferred, and the exit to record there. */
export interface Completion {
  readonly flowName: string
  readonly executionId: string
  readonly deferredName: string
  readonly exit: Exit.Exit<unknown, unknown>
  /** When it came about, if that was before it could be recorded, as with a timeout during downtime. */
  readonly at?: number | undefined
}

/** One attempt at asking a person, as it is shown to them. */
export interface Question {
  readonly name: string
  readonly kind: "ask" | "confirm" | "select" | "json"
  readonly prompt: string
  /** For a prompt that is a `Node.text`: its Markdown and the plain values in it, in turn. Together they spell it. */
  readonly promptParts?: ReadonlyArray<string> | undefined
  readonly options?: ReadonlyArray<string> | undefined
  readonly schema?: Schema.Json | undefined
  readonly assignees?: ReadonlyArray<string> | undefined
  readonly context?: Schema.Json | undefined
  readonly excludeStarter?: boolean | undefined
  readonly attempt: number
  readonly maxAttempts: number
  /** Why the answer before this attempt was refused. */
  readonly rejection?: string | undefined
}

/** What `register` may be told besides the handler. */
export interface RegisterOptions {
  /** The flow was met as the target of a child call or handoff, and not registered by name. */
  readonly implied?: boolean | undefined
  /** Registers the targets that the flow's plan names for this payload, and runs nothing. */
  readonly discover?: ((payload: unknown) => Effect.Effect<void>) | undefined
  /** Builds the graph that the handler would drive for this payload, and registers and runs nothing. */
  readonly build?: ((payload: unknown, capabilityCeilings?: BuildOptions["capabilityCeilings"]) => Graph) | undefined
}

/** What `execute` is told. */
export interface ExecuteOptions {
  readonly executionId: string
  readonly payload: unknown
  /** Give the execution id once the run is admitted, and do not wait for its result. */
  readonly discard?: boolean | undefined
  readonly suspendedRetryPolicy?: RetryPolicy | undefined
  /** The key that the id was derived from, so that operators can find the run by it. */
  readonly key?: string | undefined
  /** The id was made up for this call and no caller is told it, so it need not be remembered once its run is pruned. */
  readonly hasThrowawayId?: boolean | undefined
}

/** What runs flows. Values cross it decoded. The optional methods add history and live waits. */
export class FlowRuntime extends Context.Service<
  FlowRuntime,
  {
    /** The handler runs under the services that were there at registration. */
    readonly register: <R = never>(
      flow: Flow.Any,
      handler: (payload: any, executionId: string) => Effect.Effect<unknown, unknown, R>,
      options?: RegisterOptions
    ) => Effect.Effect<void, never, Exclude<R, FlowRuntime | FlowInstance>>
    readonly execute: (flow: Flow.Any, options: ExecuteOptions) => Effect.Effect<unknown, unknown>
    readonly poll: (
      flow: Flow.Any,
      executionId: string
    ) => Effect.Effect<Option.Option<Result<unknown, unknown>>, FlowExecutionNotFound>
    readonly interrupt: (flow: Flow.Any, executionId: string) => Effect.Effect<void, CancelRequestFailed>
    readonly interruptUnsafe: (flow: Flow.Any, executionId: string) => Effect.Effect<void, CancelRequestFailed>
    readonly resume: (flow: Flow.Any, executionId: string, options?: ResumeOptions) => Effect.Effect<void>
    readonly actionExecute: (
      action: Action.AnyWithProps,
      attempt: number
    ) => Effect.Effect<Result<unknown, unknown>, never, FlowInstance>
    readonly deferredResult: (
      deferred: DurableDeferred.AnyWithProps
    ) => Effect.Effect<Option.Option<Exit.Exit<unknown, unknown>>, never, FlowInstance>
    /** The first completion stands. If a retry has replaced the execution, this gives that one's id, and the retry gets nothing. */
    readonly deferredDone: (
      deferred: DurableDeferred.AnyWithProps,
      options: Completion
    ) => Effect.Effect<void | { readonly retriedAs: string }>
    readonly deferredDoneIfWaiting: (
      deferred: DurableDeferred.AnyWithProps,
      options: Completion & { readonly reason: string; readonly token: string; readonly revision?: string | undefined }
    ) => Effect.Effect<DeferredDoneIfWaitingOutcome>
    /** Completes the clock's deferred after its duration, or at `dueAt`. Only the first call for a clock counts. */
    readonly scheduleClock: (
      flow: Flow.Any,
      options: { readonly executionId: string; readonly clock: DurableClock; readonly dueAt?: number | undefined }
    ) => Effect.Effect<void>
    /** The name under which the running step sleeps: this one, unless another step's clock has it. */
    readonly claimClock?: ((name: string) => Effect.Effect<string, never, FlowInstance>) | undefined
    /** Is given the graph before it is walked. The listener then hears of each node, with no records to build. */
    readonly takeGraph?: ((graph: Graph) => Effect.Effect<NodeListener, never, FlowInstance>) | undefined
    readonly recordNode?: NodeRecorder | undefined
    /** An upper bound on the bytes that `recordNode` would store. */
    readonly nodeRecordBytes?: ((record: NodeRecord) => number) | undefined
    /** Makes a wait visible at once, while other steps still run. */
    readonly openWait?:
      | ((wait: {
          readonly deferredName: string
          readonly waiting: WaitingAnnotation | undefined
          readonly question?: Question | undefined
        }) => Effect.Effect<void, never, FlowInstance>)
      | undefined
    /** Runs when a fiber that the instance's code has forked is about to suspend, and returns once it may. */
    readonly beforeForkSuspends?: Effect.Effect<void, never, FlowInstance> | undefined
    /** The question that is open at this token, as it is worded now. */
    readonly openQuestion?: ((token: string) => Effect.Effect<Question | undefined>) | undefined
    /** Told that the running code has asked for the token of this deferred. */
    readonly noteToken?: ((deferredName: string) => Effect.Effect<void, never, FlowInstance>) | undefined
    /** Withdraws waits and clocks that nothing needs any more. */
    readonly closeWaits?: ((deferredNames: Iterable<string>) => Effect.Effect<void, never, FlowInstance>) | undefined
    /** Returns once any of these deferreds is complete, so that one branch can go on while others run. */
    readonly awaitAny?: ((deferredNames: ReadonlySet<string>) => Effect.Effect<void, never, FlowInstance>) | undefined
    /** When a complete deferred came about, and its rank within that millisecond. Races order their members by it. */
    readonly completedAt?:
      | ((deferredName: string) => Effect.Effect<readonly [at: number, rank: number] | undefined, never, FlowInstance>)
      | undefined
    /** Told that a rollback is `registered`, and later that it `ran`. Its id is the same in every process. */
    readonly noteRollback?:
      | ((id: string, event: "registered" | "ran") => Effect.Effect<void, never, FlowInstance>)
      | undefined
    /** What the calling code has begun that cannot be undone. Without it, a join goes by the order of results alone. */
    readonly irreversibleWork?: Effect.Effect<IrreversibleWork, never, FlowInstance> | undefined
    /** The record of a `forEach` that has its list, or `held` if it must suspend. Without one, every item is replayed. */
    readonly openLoop?:
      | ((
          loop: GraphNode,
          list: ReadonlyArray<unknown>
        ) => Effect.Effect<LoopRecord | "held" | undefined, never, FlowInstance>)
      | undefined
    /** A walk with a loop has nothing in flight. It parks once this returns, unless a wait completes first. */
    readonly beforeLoopParks?: Effect.Effect<void, never, FlowInstance> | undefined
    /** The runtime's own implementation of a system action. */
    readonly builtIn?: ((tag: string) => Action.Implementation | undefined) | undefined
    /** Told whenever an implementation is filed, so that runs which lacked one can go on. */
    readonly codeChanged?: (() => void) | undefined
  }
>()("@smthrs/flow/FlowRuntime") {}
