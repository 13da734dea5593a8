/** What an action's function is told about the attempt that it runs in. */
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import { FlowInstance } from "../FlowRuntime/instance.ts"
import { CurrentAttempt, CurrentInvocationKey } from "./context.ts"

/** The second argument of the function that `implement` takes. */
export interface Step {
  /** Aborts when the attempt passes its `timeout`, loses a race, is cancelled, or is stopped by a shutdown. */
  readonly signal: AbortSignal
  /** The same at every attempt of this call, and different for every other call. Send it as an idempotency key. */
  readonly key: string
  /** The number of this attempt, from 1. */
  readonly attempt: number
  /** The run's id, as the console and the API know it. It is the same in every round. */
  readonly runId: string
  /** Adds a line to the attempt's log. `Redacted` values and password answers are masked. */
  readonly log: (...parts: ReadonlyArray<unknown>) => void
}

/** The run's id, as the console and the API know it. Unlike `executionId`, it is the same in every round. */
export const CurrentRunId: Effect.Effect<string, never, FlowInstance> = Effect.map(
  FlowInstance,
  ({ lineageId }) => lineageId
)

const signalReaders = new WeakSet<object>()

/** Whether the function of this attempt has taken its `signal`, and so may be waiting for nothing but an abort. */
export const hasReadSignal = (attempt: FlowInstance["Service"] | undefined): boolean =>
  attempt !== undefined && signalReaders.has(attempt)

/** `context` is that of an action's body. */
export const makeStep = (context: Context.Context<FlowInstance>, signal: AbortSignal): Step => ({
  get signal() {
    signalReaders.add(Context.get(context, FlowInstance))
    return signal
  },
  key: Context.get(context, CurrentInvocationKey)!,
  attempt: Context.get(context, CurrentAttempt),
  runId: Context.get(context, FlowInstance).lineageId,
  log: (...parts) => void Effect.runForkWith(context)(Effect.log(...parts))
})
