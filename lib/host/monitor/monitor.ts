/** Turns on the metrics and the traces that the settings ask for. With neither, the engine is not observed at all. */
import * as Effect from "effect/Effect"
import type { Observer } from "../../engine/runtime/Observer.ts"
import type { Settings } from "../settings.ts"
import { type Counters, makeCounters } from "./counters.ts"
import { tracingWith } from "./spans.ts"

export interface Metrics {
  readonly token: string
  readonly counters: Counters
}

const both = (outer: Observer, inner: Observer): Observer => ({
  attempt: (name, services) => {
    const first = outer.attempt(name, services)
    const second = inner.attempt(name, first.services)
    return { services: second.services, end: (end) => [second, first].forEach((each) => each.end(end)) }
  },
  runEnded: (end) => [outer, inner].forEach((each) => each.runEnded(end)),
  committed: (seconds, isWritten) => [outer, inner].forEach((each) => each.committed?.(seconds, isWritten))
})

export const makeMonitor = Effect.fnUntraced(function* (settings: Pick<Settings, "metricsToken" | "traces">) {
  const { metricsToken: token, traces } = settings
  const metrics: Metrics | undefined = token ? { token, counters: makeCounters(yield* Effect.context()) } : undefined
  const tracer = traces && (yield* (yield* Effect.promise(() => import("./otlp.ts"))).makeTracer(traces))
  const [counting, tracing] = [metrics?.counters.observer, tracer && tracingWith(tracer)]
  return { metrics, observer: counting && tracing ? both(counting, tracing) : (counting ?? tracing) }
})
