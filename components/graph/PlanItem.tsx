import { Handle, type Node, type NodeProps, Position } from "@xyflow/react"
import { clsx } from "clsx"
import { Columns3, Flag, LifeBuoy, type LucideIcon, MoveDown, Play, Split, Workflow } from "lucide-react"
import type { Item, Marker } from "./blocks.ts"
import { FoldedGroup } from "./FoldedGroup.tsx"
import { hasBegun } from "./layout.ts"
import { StepCard } from "./StepCard.tsx"

export type ItemNode = Node<{ item: Item; note: string | undefined }, "item">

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

export function PlanItem({ data: { item, note } }: NodeProps<ItemNode>) {
  return (
    <>
      <Handle type="target" position={Position.Top} className="invisible size-0 min-h-0 min-w-0" />
      {item.type === "step" && <StepCard node={item.node} note={note} />}
      {item.type === "folded" && <FoldedGroup id={item.node.id} members={item.members} />}
      {item.type === "marker" && <MarkerPill item={item} />}
      {item.type === "frame" && <div className="size-full rounded-xl border bg-sunken/70" />}
      {item.type === "junction" && <div className="size-full scale-300 rounded-full bg-line-strong" />}
      <Handle type="source" position={Position.Bottom} className="invisible size-0 min-h-0 min-w-0" />
    </>
  )
}
