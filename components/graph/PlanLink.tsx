import type { Edge, EdgeProps } from "@xyflow/react"
import { clsx } from "clsx"
import type { Link } from "./blocks.ts"
import { hasBegun } from "./layout.ts"

export type LinkEdge = Edge<{ link: Link; early: boolean }, "link" | "recorded">

export const wasTaken = ({ from, to }: Link) => hasBegun(from.state) && hasBegun(to.state)

const turn = 14
const radius = 6
const maxLabel = 16

const pathOf = (x1: number, y1: number, x2: number, y2: number, y: number) => {
  if (Math.abs(x2 - x1) < 2 * radius) return `M${x1} ${y1}L${x2} ${y2}`
  const r = Math.sign(x2 - x1) * radius
  return `M${x1} ${y1}V${y - radius}Q${x1} ${y} ${x1 + r} ${y}H${x2 - r}Q${x2} ${y} ${x2} ${y + radius}V${y2}`
}

export function PlanLink({ sourceX, sourceY, targetX, targetY, data }: EdgeProps<LinkEdge>) {
  const { link, early } = data!
  const { from, to, bend, label, failure } = link
  const skipped = from.state === "skipped" || to.state === "skipped"
  return (
    <g
      fill="none"
      strokeWidth={1.5}
      className={failure && !skipped ? "stroke-bad" : wasTaken(link) ? "stroke-muted" : "stroke-line-strong"}
    >
      <path
        d={pathOf(sourceX, sourceY, targetX, targetY, bend === "source" ? sourceY + turn : targetY - turn)}
        strokeDasharray={skipped || failure ? "4 4" : undefined}
      />
      {to.type !== "junction" && <path d={`M${targetX - 3.5} ${targetY - 5}l3.5 4l3.5 -4`} />}
      {early && (
        <text
          x={targetX - 8}
          y={targetY - (label ? 13 : 7)}
          textAnchor="end"
          className="fill-muted stroke-none text-xs italic"
        >
          starts at once
        </text>
      )}
      {label && (
        <text
          x={targetX + 8}
          y={targetY - 13}
          className={clsx("stroke-none text-xs font-medium", failure && !skipped ? "fill-bad" : "fill-muted")}
        >
          {label.length > maxLabel ? `${label.slice(0, maxLabel)}…` : label}
        </text>
      )}
    </g>
  )
}
