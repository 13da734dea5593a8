/** The text that Prometheus reads: the counters, and gauges that are taken as it asks. */
import * as Clock from "effect/Clock"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Metric from "effect/Metric"
import * as PrometheusMetrics from "effect/observability/PrometheusMetrics"
import { performance } from "node:perf_hooks"
import { EngineStatus } from "../../engine/runtime/EngineStatus.ts"
import { quarantineCauses } from "../../store/entries.ts"
import { findVitals } from "../../store/queries/vitals.ts"
import { manifest } from "../installation.ts"
import type { Counters } from "./counters.ts"

/** Each scrape has its own, so that a figure which cannot be read is absent rather than old. */
const makeGauges = () => {
  const registry = Context.make(Metric.MetricRegistry, new Map())
  const set = (name: string, description: string, value: number | boolean, attributes = {}) =>
    Metric.gauge(`signalbox_${name}`, { description, attributes }).updateUnsafe(Number(value), registry)
  const setEach = (name: string, description: string, label: string, values: Iterable<readonly [string, number]>) => {
    for (const [key, value] of values) set(name, description, value, { [label]: key })
  }
  return { registry, set, setEach }
}

type Gauges = ReturnType<typeof makeGauges>

const measureProcess = Effect.fnUntraced(function* ({ set, registry }: Gauges) {
  const engine = yield* EngineStatus
  const { active, capacity } = engine.self()
  set("info", "The version that runs", 1, { version: manifest.version })
  set("healthy", "Whether this process can serve runs", engine.health().ok)
  set("active_runs", "Runs that this process drives now", active)
  set("max_active_runs", "The most runs that this process drives at once", capacity)
  set("resident_memory_bytes", "The memory that this process holds", process.memoryUsage.rss())
  Metric.counter("signalbox_event_loop_busy_seconds_total", {
    description: "Time in which this process could take on nothing else"
  }).updateUnsafe(performance.eventLoopUtilization().active / 1000, registry)
})

const measureDatabase = Effect.fnUntraced(function* ({ set, setEach }: Gauges) {
  const workers = yield* (yield* EngineStatus).workers()
  const vitals = yield* findVitals
  const now = yield* Clock.currentTimeMillis
  const secondsSince = (at = now) => Math.max(0, now - at) / 1000
  // A run that is held with its ancestor needs nobody, and must not set off an alert on the causes other than `operator`.
  const quarantines = quarantineCauses
    .filter((cause) => cause !== "ancestor")
    .map((cause) => [cause, vitals.quarantines.get(cause) ?? 0] as const)

  set("workers", "Processes that take runs", workers.filter(({ state }) => state === "working").length)
  setEach("open_runs", "Runs that have not ended", "status", vitals.runs)
  setEach("quarantined_runs", "Runs that each cause holds in quarantine", "cause", quarantines)
  setEach("stalled_waits", "Waits that only a person or a deploy can end", "reason", vitals.stalled)
  set("unknown_outcome_runs", "Runs with an irreversible step whose outcome nobody knows", vitals.unknownOutcomes)
  set(
    "owed_rollback_runs",
    "Ended runs with a rollback that did not run, and that nobody has dealt with",
    vitals.owedRollbacks
  )
  set("oldest_pending_run_seconds", "How long a run has waited for a worker", secondsSince(vitals.pendingSince))
  set("timer_lag_seconds", "How far the earliest timer is overdue", secondsSince(vitals.nextTimerAt))
  set("open_questions", "Questions that wait for an answer", vitals.questions)
  set("oldest_question_seconds", "How long the oldest open question has waited", secondsSince(vitals.askedSince))
  setEach("queue_items", "Unfinished items of durable queues", "state", vitals.queueItems)
  setEach("undelivered_notifications", "Notifications whose last attempt failed", "state", vitals.deliveries)
})

/** It answers while the database does not, which is when it is needed most. */
export const scrape = Effect.fnUntraced(function* (counters: Counters) {
  const gauges = makeGauges()
  for (const { _tag } of (yield* EngineStatus).flows()) counters.expectFlow(_tag)
  yield* measureProcess(gauges)
  const measured = yield* Effect.exit(Effect.timeout(measureDatabase(gauges), "5 seconds"))
  gauges.set("database_up", "Whether the database answered this scrape", measured._tag === "Success")
  return (yield* PrometheusMetrics.format()) + PrometheusMetrics.formatUnsafe(gauges.registry)
})
