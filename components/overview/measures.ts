/** What each chart shows. It is apart from the drawing, so that the words and figures need no chart library. */
import type { Overview, SeriesPoint } from "../../lib/api/client.ts"
import { duration } from "../text/time.ts"
import { figure } from "../text/words.ts"

interface Series {
  readonly field: Exclude<keyof SeriesPoint, "at">
  readonly label: string
  readonly colour: string
}

export interface Measure {
  readonly title: string
  readonly drawn: "bars" | "lines"
  readonly series: ReadonlyArray<Series>
  readonly format: (value: number) => string
  readonly headline: (totals: Overview["totals"]) => readonly [figure: string, words: string]
  /** What to say when there is nothing to draw. */
  readonly none: string
}

const percent = new Intl.NumberFormat("en", { style: "percent", maximumSignificantDigits: 2 })

export const measures: ReadonlyArray<Measure> = [
  {
    title: "Throughput",
    drawn: "bars",
    series: [
      { field: "started", label: "Started", colour: "var(--color-line-strong)" },
      { field: "completed", label: "Completed", colour: "var(--color-chart-good)" }
    ],
    format: figure,
    headline: ({ started, completed }) => [figure(completed), `completed, ${figure(started)} started`],
    none: "No run started or completed"
  },
  {
    title: "Failures",
    drawn: "bars",
    series: [{ field: "failed", label: "Failed", colour: "var(--color-chart-bad)" }],
    format: figure,
    headline: ({ completed, failed, cancelled }) => [
      figure(failed),
      failed > 0 ? `failed, ${percent.format(failed / (completed + failed + cancelled))} of those that ended` : "failed"
    ],
    none: "No run failed"
  },
  {
    title: "Duration",
    drawn: "lines",
    series: [
      { field: "p50Ms", label: "Median", colour: "var(--color-accent)" },
      { field: "p95Ms", label: "95th percentile", colour: "var(--color-muted)" }
    ],
    format: duration,
    headline: ({ p50Ms, p95Ms = p50Ms }) =>
      p50Ms === undefined ? ["–", "median"] : [duration(p50Ms), `median, 95% within ${duration(p95Ms!)}`],
    none: "No run completed"
  }
]

const clock = { hour: "numeric", minute: "2-digit" } as const
const date = { month: "short", day: "numeric" } as const

export const stepLabel = (at: number) =>
  new Date(at).toLocaleString(undefined, { ...date, ...clock, timeZoneName: "short" })

export const tickLabel = (at: number, { window }: Overview) =>
  new Date(at).toLocaleString(undefined, window === "1h" || window === "24h" ? clock : date)
