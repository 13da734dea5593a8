/** Starts and follows the runs of one flow, in the types of its declaration. */
import * as Effect from "effect/Effect"
import type * as Schema from "effect/Schema"
import { encodeJson, unfitPayload } from "../../flow/codec.ts"
import type { FailureOf } from "../../flow/builtInErrors.ts"
import type * as Flow from "../../flow/Flow/model.ts"
import { constructGiven } from "../../flow/input/misspelt.ts"
import type { Json, Run, StartRun, Task } from "../definition/index.ts"
import { ApiError, RunError } from "./errors.ts"
import { decodeOutcome, type RunOutcome } from "./outcome.ts"
import type { Routes } from "./routes.ts"
import type { WaitOptions, Watcher } from "./watch.ts"

/** A flow whose schemas need no services to encode a payload or decode an outcome. A promise could supply none. */
export interface PlainFlow extends Flow.Any {
  readonly payloadSchema: Flow.Any["payloadSchema"] & { readonly EncodingServices: never }
  readonly successSchema: Schema.Top & { readonly DecodingServices: never }
  readonly errorSchema: Schema.Top & { readonly DecodingServices: never }
}

/** How to start a run. */
export interface StartOptions {
  /** The run's id. The same id and payload again give the same run. */
  readonly id?: string | undefined
  /** Sent again after a lost reply, it gives the same run. */
  readonly requestId?: string | undefined
  /** Why, for the audit log. */
  readonly reason?: string | undefined
  /** Gives up on the request. The run may have started all the same. */
  readonly signal?: AbortSignal | undefined
}

/** One run of the flow `F`. It holds only the id, so any number may be made, in any process. */
export interface RunHandle<F extends PlainFlow> {
  readonly id: string
  /** Waits for the end. It rejects with the flow's own error, decoded, or with a `RunError`. */
  readonly result: (options?: WaitOptions) => Promise<F["successSchema"]["Type"]>
  /** Waits for the end, and gives a failure as a typed value. */
  readonly outcome: (
    options?: WaitOptions
  ) => Promise<RunOutcome<F["successSchema"]["Type"], FailureOf<F["errorSchema"]["Type"]>>>
  /** The run as it stands, with its values in their JSON form. */
  readonly get: () => Promise<Run>
  /** The run now and after each change, until it has ended. Values over 64 KiB are left out. */
  readonly watch: (options?: WaitOptions) => AsyncIterable<Run>
  /** Its open questions, up to 1,000. */
  readonly tasks: () => Promise<ReadonlyArray<Task>>
  /** Completes the `WaitFor` of that name. A flow declares no signals, so the value is any JSON. */
  readonly signal: (name: string, value: Json, reason?: string) => Promise<Run>
  /** Asks for the run to be cancelled. Its rollbacks may still be running when this resolves. */
  readonly cancel: (reason?: string) => Promise<Run>
}

/** The runs of the flow `F`. */
export interface FlowClient<F extends PlainFlow> {
  /** Resolves once the run is durable. */
  readonly start: (payload: F["payloadSchema"]["~type.make.in"], options?: StartOptions) => Promise<RunHandle<F>>
  /** Starts the one run of this key, or gives the run that has it. */
  readonly ensure: (
    payload: F["payloadSchema"]["~type.make.in"],
    options: { readonly key: string } & Pick<StartOptions, "reason" | "signal">
  ) => Promise<RunHandle<F>>
  /** A run that exists already. This sends no request. */
  readonly run: (id: string) => RunHandle<F>
}

const encodePayload = ({ _tag, payloadSchema }: Flow.Any, payload: unknown) =>
  constructGiven(payloadSchema, payload).pipe(
    Effect.flatMap((value) => encodeJson(payloadSchema, value)),
    Effect.mapError((error) => {
      return new ApiError(422, { code: "payload_invalid", message: unfitPayload(`the flow "${_tag}"`, error).message })
    }),
    Effect.runPromise
  )

export const makeFlowClient = <F extends PlainFlow>(flow: F, routes: Routes, watcher: Watcher): FlowClient<F> => {
  const ours = (run: Run) => {
    if (run.flow === flow._tag) return run
    const message = `The run "${run.id}" is of the flow "${run.flow}", not "${flow._tag}".`
    throw new ApiError(409, { code: "other_flow", message })
  }

  const handleOf = (id: string): RunHandle<F> => {
    async function* watch(options?: WaitOptions) {
      for await (const run of watcher.watchRun(id, options)) yield ours(run)
    }
    const outcome: RunHandle<F>["outcome"] = async (options = {}) => {
      for await (const { status } of watch(options)) if (status === "cancelled") return { status }
      const answer = await watcher.patiently(() => routes.poll(id, {}, options.signal), options)
      return decodeOutcome(flow, answer) as ReturnType<RunHandle<F>["outcome"]>
    }
    const get = async () => ours(await routes.getRun(id))
    const check = async () => ours(await routes.getRunBrief(id))

    return {
      id,
      outcome,
      watch,
      get,
      result: async (options) => {
        const ended = await outcome(options)
        if (ended.status === "completed") return ended.result
        if (ended.status === "failed") throw ended.error
        if (ended.status === "cancelled") throw new RunError(id, "cancelled", `The run "${id}" was cancelled.`)
        throw new RunError(id, "defect", `The run "${id}" failed: ${ended.message}`, { cause: ended.defect })
      },
      tasks: async () => (await check().then(() => routes.listTasks({ run: id, limit: 1_000 }))).items,
      signal: (name, value, reason) => check().then(() => routes.signal(id, name, value, reason)),
      cancel: (reason) => check().then(() => routes.interrupt(id, reason))
    }
  }

  const start = async (payload: unknown, { signal, ...options }: StartOptions & { readonly key?: string } = {}) => {
    const request = { ...options, flow: flow._tag, payload: await encodePayload(flow, payload) }
    return handleOf((await routes.startRun(request as StartRun, signal)).id)
  }

  return {
    start,
    ensure: async (payload, options) => {
      // Without this, a key that is undefined by mistake would start a new run each time.
      if (typeof options?.key !== "string") throw new TypeError("ensure needs a key.")
      return start(payload, options)
    },
    run: handleOf
  }
}
