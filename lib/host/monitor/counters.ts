/** The metrics that count what this process has done since it started. */
import type * as Context from "effect/Context"
import * as Metric from "effect/Metric"
import type { Observer } from "../../engine/runtime/Observer.ts"

/** An inline action may be named after its data. Past this many names, the rest share one. */
export const mostNames = 500
const otherName = "(other)"

/** Makes the series for a name once. */
const bounded = <Series>(make: (name: string) => Series) => {
  const known = new Map<string, Series>()
  return (given: string): Series => {
    const name = known.has(given) || known.size < mostNames ? given : otherName
    return known.get(name) ?? known.set(name, make(name)).get(name)!
  }
}

const counter = (name: string, description: string, attributes: Record<string, string> = {}) =>
  Metric.counter(`signalbox_${name}_total`, { description, attributes, incremental: true })

const seconds = (name: string, description: string, boundaries: Array<number>, attributes = {}) =>
  Metric.histogram(`signalbox_${name}_duration_seconds`, { description, boundaries, attributes })

export const makeCounters = (registry: Context.Context<never>) => {
  /** A rate needs a sample from before the first event, or it misses that event. */
  const fromZero = (metric: Metric.Counter<number>) => {
    metric.updateUnsafe(0, registry)
    return metric
  }

  const ofAction = bounded((action) => {
    const attempts = (result: string) =>
      fromZero(counter("step_attempts", "Attempts that came to an outcome", { action, result }))
    return {
      succeeded: attempts("succeeded"),
      cached: attempts("cached"),
      retrying: attempts("retrying"),
      failed: attempts("failed"),
      duration: seconds("step", "Time from an attempt's start to its commit", [0.01, 0.1, 0.5, 1, 5, 30, 120, 600], {
        action
      })
    }
  })
  const ofFlow = bounded((flow) => {
    const ended = (status: string) => fromZero(counter("runs_ended", "Runs that ended", { flow, status }))
    const boundaries = [0.1, 1, 10, 60, 600, 3_600, 86_400, 604_800]
    return {
      completed: ended("completed"),
      failed: ended("failed"),
      cancelled: ended("cancelled"),
      duration: seconds("run", "Time from a completed run's start to its end, waits included", boundaries, { flow })
    }
  })
  const commits = seconds("commit", "Time that a commit took", [0.001, 0.005, 0.025, 0.1, 0.5, 2, 10])
  const failedCommits = fromZero(counter("commit_failures", "Commits that the database did not take"))
  const pruned = fromZero(counter("runs_pruned", "Runs that retention removed"))

  const observer: Observer = {
    attempt: ({ action }, services) => {
      const since = performance.now()
      return {
        services,
        end: ({ result }) => {
          if (result === "unfinished") return
          const series = ofAction(action)
          series[result].updateUnsafe(1, registry)
          series.duration.updateUnsafe((performance.now() - since) / 1000, registry)
        }
      }
    },
    runEnded: ({ flow, status, startedAt, finishedAt }) => {
      const series = ofFlow(flow)
      series[status].updateUnsafe(1, registry)
      if (status === "completed") series.duration.updateUnsafe((finishedAt - startedAt) / 1000, registry)
    },
    committed: (took, isWritten) =>
      isWritten ? commits.updateUnsafe(took, registry) : failedCommits.updateUnsafe(1, registry)
  }

  return {
    observer,
    expectFlow: (flow: string) => void ofFlow(flow),
    notePruned: (runs: number) => pruned.updateUnsafe(runs, registry)
  }
}

export type Counters = ReturnType<typeof makeCounters>
