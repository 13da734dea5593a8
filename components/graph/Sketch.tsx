import { memo } from "react"
import type { Tone } from "../ui/tone.ts"
import type { Layout } from "./layout.ts"
import { lookOf } from "./nodeLook.ts"

/** Later tones are painted over earlier ones. Trouble has an outline, so that it shows at any scale. */
const paints: Record<Tone, string> = {
  neutral: "fill-line-strong",
  good: "fill-good/55",
  waiting: "fill-waiting stroke-waiting",
  active: "fill-active stroke-active",
  held: "fill-held stroke-held stroke-3",
  bad: "fill-bad stroke-bad stroke-3"
}

/** Every card as a rectangle, in one path a colour, which stays cheap however many there are. */
export const Sketch = memo(function Sketch({ layout, className }: { layout: Layout; className: string }) {
  const paths: Partial<Record<string, string>> = {}
  for (const { item, x, y, width, height } of layout.placed) {
    if (!("node" in item)) continue
    const { tone } = lookOf({ ...item.node, state: item.state })
    paths[tone] = `${paths[tone] ?? ""}M${x} ${y}h${width}v${height}h${-width}z`
  }
  const { width, height } = layout
  return (
    <svg
      aria-hidden
      viewBox={`0 0 ${width} ${height}`}
      {...{ width, height }}
      preserveAspectRatio="none"
      className={className}
    >
      {Object.entries(paints).map(([tone, paint]) => (
        <path key={tone} d={paths[tone]} vectorEffect="non-scaling-stroke" className={paint} />
      ))}
    </svg>
  )
})
