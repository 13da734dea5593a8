import { Bar, CartesianGrid, ComposedChart, Line, Tooltip, XAxis, YAxis } from "recharts"
import type { Overview, SeriesPoint } from "../../lib/api/client.ts"
import { duration } from "../text/time.ts"
import { type Measure, stepLabel, tickLabel } from "./measures.ts"

const axis = { axisLine: false, tickLine: false, tick: { fill: "var(--color-muted)", fontSize: 11 } }
const compact = new Intl.NumberFormat("en", { notation: "compact" })
const roundTimes = [1, 10, 100, 1000, 10_000, 60_000, 600_000, 3_600_000, 21_600_000, 86_400_000, 604_800_000]

/** A logarithmic axis between round lengths of time, since one flow takes milliseconds and another takes days. */
const timeAxis = (points: ReadonlyArray<SeriesPoint>) => {
  const values = points.flatMap(({ p50Ms, p95Ms }) => [p50Ms ?? [], p95Ms ?? []].flat())
  const [least, most] = [Math.min(...values), Math.max(...values)]
  const low = roundTimes.findLast((ms) => ms <= least) ?? 1
  const high = roundTimes.find((ms) => ms > most && ms > low) ?? most
  const ticks = roundTimes.filter((ms) => ms >= low && ms <= high)
  return { scale: "log" as const, domain: [low, high], ticks, allowDataOverflow: true, tickFormatter: duration }
}

const countAxis = { allowDecimals: false, tickCount: 4, tickFormatter: (value: number) => compact.format(value) }

function Tip({ measure, point }: { measure: Measure; point: SeriesPoint | undefined }) {
  if (!point) return null
  return (
    <div className="rounded-md border bg-surface px-2.5 py-1.5 text-xs/5 shadow-lg">
      <p className="text-muted">From {stepLabel(point.at)}</p>
      {measure.series.map(({ field, label }) => (
        <p key={field} className="flex justify-between gap-4">
          {label}
          <b className="font-semibold">{point[field] === undefined ? "–" : measure.format(point[field])}</b>
        </p>
      ))}
    </div>
  )
}

export function Chart({ measure, overview }: { measure: Measure; overview: Overview }) {
  const { series: points } = overview
  const isBars = measure.drawn === "bars"
  return (
    <ComposedChart
      responsive
      width="100%"
      height="100%"
      data={[...points]}
      margin={{ top: 8, right: 4, bottom: 0, left: 0 }}
      barGap={0}
      barCategoryGap="14%"
      accessibilityLayer={false}
    >
      <CartesianGrid vertical={false} stroke="var(--color-line)" />
      <XAxis
        {...axis}
        dataKey="at"
        height={22}
        minTickGap={28}
        tickFormatter={(at: number) => tickLabel(at, overview)}
      />
      <YAxis {...axis} width={isBars ? 34 : 50} {...(isBars ? countAxis : timeAxis(points))} />
      <Tooltip
        isAnimationActive={false}
        cursor={{ stroke: "var(--color-line-strong)" }}
        content={({ label }) => <Tip measure={measure} point={points.find(({ at }) => at === label)} />}
      />
      {measure.series.map(({ field, colour }, index) =>
        isBars ? (
          <Bar key={field} dataKey={field} fill={colour} radius={[2, 2, 0, 0]} isAnimationActive={false} />
        ) : (
          <Line
            key={field}
            dataKey={field}
            stroke={colour}
            strokeWidth={1.5}
            strokeDasharray={index > 0 ? "3 3" : undefined}
            dot={{ r: 1.5, fill: colour, strokeWidth: 0 }}
            isAnimationActive={false}
          />
        )
      )}
    </ComposedChart>
  )
}
