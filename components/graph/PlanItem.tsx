import { Handle, type Node, type NodeProps, Position } from "@xyflow/react"
import { clsx } from "clsx"
import { Columns3, Flag, LifeBuoy, type LucideIcon, MoveDown, Play, Split, Workflow } from "lucide-react"
import { memo } from "react"
import type { Item, Marker } from "./blocks.ts"
import { GroupCard } from "./GroupCard.tsx"
import { hasBegun } from "./layout.ts"
import { LoopCard } from "./LoopCard.tsx"
import { StepCard } from "./StepCard.tsx"

/** A node with no item is out of sight, and there only to hold the far end of a line. */
export type ItemNode = Node<{ item?: Item; caption?: string | undefined }, "item">

const markerIcons: Record<Marker, LucideIcon> = {
  start: Play,
  end: Flag,
  decision: Split,
  catch: Split,
  try: LifeBuoy,
  parallel: Columns3,
  flow: Workflow,
  nothing: MoveDown
}

function MarkerPill({ item }: { item: Extract<Item, { type: "marker" }> }) {
  const Icon = markerIcons[item.marker]
  return (
    <div
      className={clsx(
        "flex size-full items-center justify-center gap-1.5 rounded-full border border-line-strong px-2 text-xs font-medium",
        hasBegun(item.state) ? "bg-surface" : "bg-canvas text-muted",
        item.state === "skipped" && "border-dashed"
      )}
    >
      <Icon className={clsx("size-3 shrink-0 text-muted", Icon === Split && "rotate-180")} />
      <span className="truncate">{item.label}</span>
    </div>
  )
}

const Drawing = memo(function Drawing({ item }: { item: Item }) {
  switch (item.type) {
    case "step":
      return <StepCard node={item.node} />
    case "loop":
      return <LoopCard node={item.node} />
    case "group":
      return <GroupCard group={item} />
    case "marker":
      return <MarkerPill item={item} />
    case "frame":
      return <div className="size-full rounded-xl border bg-sunken/70" />
    case "tie":
      return (
        <div className="relative flex size-full items-center text-muted">
          <span className="absolute inset-x-0 top-1.5 text-center text-xs">undo</span>
          <span
            className={clsx(
              "w-full border-t",
              hasBegun(item.state) ? "border-muted" : "border-dashed border-line-strong"
            )}
          />
        </div>
      )
    case "junction":
      return <div className="size-full scale-300 rounded-full bg-line-strong" />
  }
})

export function PlanItem({ data: { item, caption } }: NodeProps<ItemNode>) {
  if (!item) return null
  return (
    <>
      <Handle type="target" position={Position.Top} className="invisible size-0 min-h-0 min-w-0" />
      {caption && (
        <p
          className={clsx(
            "absolute bottom-full max-w-52 truncate text-xs/5 text-muted",
            item.type === "marker" ? "right-1/2 mr-2" : "left-1"
          )}
        >
          {caption}
        </p>
      )}
      <Drawing item={item} />
      <Handle type="source" position={Position.Bottom} className="invisible size-0 min-h-0 min-w-0" />
    </>
  )
}
