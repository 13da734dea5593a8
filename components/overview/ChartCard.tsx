import dynamic from "next/dynamic"
import type { Overview } from "../../lib/api/client.ts"
import type { Measure } from "./measures.ts"

const Chart = dynamic(() => import("./Chart.tsx").then((module) => module.Chart), {
  ssr: false,
  loading: () => <div className="h-full rounded-md bg-sunken motion-safe:animate-pulse" />
})

/** The drawing is hidden from screen readers, which get its caption and the table of figures. */
export function ChartCard({ measure, overview }: { measure: Measure; overview: Overview }) {
  const [headline, words] = measure.headline(overview.totals)
  const hasData = measure.series.some(({ field }) => overview.totals[field])
  return (
    <div className="min-w-0 rounded-lg border bg-surface p-4">
      <figure aria-label={measure.title} className="flex h-full flex-col gap-2">
        <figcaption className="flex-1">
          <h3 className="font-semibold">{measure.title}</h3>
          <p className="text-muted">
            <span className="mr-0.5 text-xl font-semibold tracking-tight text-ink">{headline}</span> {words}
          </p>
        </figcaption>
        <div aria-hidden="true" className="h-36 **:outline-none">
          {hasData ? (
            <Chart measure={measure} overview={overview} />
          ) : (
            <p className="grid h-full place-items-center rounded-md border border-dashed text-muted">{measure.none}</p>
          )}
        </div>
        <p aria-hidden="true" className="flex gap-4 text-xs text-muted">
          {measure.series.map(({ label, colour }) => (
            <span key={label} className="flex items-center gap-1.5">
              <span className="size-2 rounded-xs" style={{ background: colour }} />
              {label}
            </span>
          ))}
        </p>
      </figure>
    </div>
  )
}
