import { clsx } from "clsx"
import { duration } from "../../text/time.ts"
import { percent, type Scale } from "./scale.ts"
import { columns } from "./SpanRow.tsx"

const track = "relative col-span-2 sm:col-span-1 sm:col-start-3"

/** The time since the first span began. */
export function Axis({ scale: { origin, ticks, at } }: { scale: Scale }) {
  return (
    <div aria-hidden className={clsx(columns, "sticky top-0 z-10 border-b bg-surface")}>
      <div className={clsx(track, "h-7 text-xs/7 whitespace-nowrap text-muted tabular-nums")}>
        {ticks.map((tick, index) => (
          <span
            key={index}
            className={clsx("absolute", index > 0 && (at(tick) === 1 ? "-translate-x-full" : "-translate-x-1/2"))}
            style={{ left: percent(at(tick)) }}
          >
            {tick === origin ? "0" : duration(tick - origin)}
          </span>
        ))}
      </div>
    </div>
  )
}

/** The lines behind the bars, with hatching where time is squeezed. */
export function Gridlines({ scale: { ticks, squeezed, at } }: { scale: Scale }) {
  return (
    <div aria-hidden className={clsx(columns, "absolute inset-0")}>
      <div className={track}>
        {squeezed.map(([from, to]) => (
          <div
            key={from}
            className="absolute inset-y-0 bg-[repeating-linear-gradient(135deg,var(--color-line)_0_1px,transparent_1px_7px)]"
            style={{ left: percent(at(from)), width: percent(at(to) - at(from)) }}
          />
        ))}
        {ticks.map((tick, index) => (
          <div key={index} className="absolute inset-y-0 border-l max-sm:hidden" style={{ left: percent(at(tick)) }} />
        ))}
      </div>
    </div>
  )
}
