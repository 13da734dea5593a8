import { type EdgeProps, Panel } from "@xyflow/react"
import { clsx } from "clsx"
import { use } from "react"
import { card } from "./blocks.ts"
import { GraphActions } from "./GraphActions.ts"
import type { LinkEdge } from "./PlanLink.tsx"

const reasons = {
  value: { label: "Gives a value", dashes: undefined, stroke: "stroke-muted" },
  continuation: { label: "Comes before", dashes: "1 4", stroke: "stroke-muted" },
  failure: { label: "On failure", dashes: "5 4", stroke: "stroke-bad" }
}

export function RecordedEdge({ source, target, sourceX, sourceY, targetX, targetY, data }: EdgeProps<LinkEdge>) {
  const { selected } = use(GraphActions)
  const { dashes, stroke } = reasons[data!.link.reason!]
  const drop = targetY - sourceY
  // An edge that passes a layer bows out, so as not to hide behind the cards in between.
  const passes = drop > 2 * card.height && Math.abs(targetX - sourceX) < card.width
  const bow = passes ? Math.min(1.6 * card.width, 0.8 * card.width + drop / 8) * (targetX < sourceX ? -1 : 1) : 0
  const pull = Math.min(drop / 2, 40)
  const touched = [source, target].includes(`step:${selected}`)
  return (
    <g
      fill="none"
      strokeLinecap="round"
      strokeWidth={touched ? 2 : 1.25}
      className={clsx(touched ? "stroke-accent" : [stroke, "opacity-70"])}
    >
      <path
        d={`M${sourceX} ${sourceY}C${sourceX + bow} ${sourceY + pull} ${targetX + bow} ${targetY - pull} ${targetX} ${targetY - 6}`}
        strokeDasharray={dashes}
      />
      <path d={`M${targetX - 3.5} ${targetY - 5}l3.5 4l3.5 -4`} />
    </g>
  )
}

export function EdgeLegend() {
  return (
    <Panel position="bottom-left" className="m-2 rounded-md border bg-surface px-2 py-1 text-xs/5 text-muted">
      {Object.values(reasons).map(({ label, dashes, stroke }) => (
        <p key={label} className="flex items-center gap-2">
          <svg aria-hidden className="h-1 w-6">
            <path d="M1 2H23" strokeLinecap="round" strokeWidth={1.5} strokeDasharray={dashes} className={stroke} />
          </svg>
          {label}
        </p>
      ))}
    </Panel>
  )
}
