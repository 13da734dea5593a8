/** Finds the cache environment of a step, wherever in a composition it was declared. */
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import { type CacheEnvironment, CurrentCacheEnvironment } from "../../flow/Action/CacheEnvironment.ts"
import type { FlowRuntime } from "../../flow/FlowRuntime/port.ts"
import { digestJson } from "../../plan/digest.ts"
import { CurrentRound } from "../runtime/round/Round.ts"
import type { Dispatch } from "../runtime/step/identify.ts"

/** Past this the oldest run is forgotten, which costs it only the use of the cache. */
const mostRuns = 100_000

/**
 * An environment that is merged beside the flows, or provided to one call, is only in the context of whoever starts a
 * run. It is never stored: it describes the code that is loaded now, and the next process may load other code.
 */
export class Environments {
  readonly #byRun = new Map<string, CacheEnvironment>()

  /** A runtime that notes each caller's environment. A child inherits what was noted for its parent. */
  noting(runtime: FlowRuntime["Service"]): FlowRuntime["Service"] {
    const execute: typeof runtime.execute = (flow, options) =>
      Effect.contextWith((services: Context.Context<never>) => {
        const parent = Context.get(services, CurrentRound)
        const environment = parent
          ? this.#byRun.get(parent.address.runId)
          : Context.get(services, CurrentCacheEnvironment)
        if (environment && !this.#byRun.has(options.executionId)) this.#byRun.set(options.executionId, environment)
        if (this.#byRun.size > mostRuns) this.#byRun.delete(this.#byRun.keys().next().value!)
        return runtime.execute(flow, options)
      })
    return { ...runtime, execute }
  }

  /** The digests of the step's own environment and of the one that its run was started under. */
  of({ round, services }: Dispatch): ReadonlyArray<string> {
    const declared = [Context.get(services, CurrentCacheEnvironment), this.#byRun.get(round.address.runId)]
    return [...new Set(declared.filter((environment) => environment !== undefined).map(digestJson))]
  }
}
