import { ChevronLeft, ChevronRight, Repeat } from "lucide-react"
import type { NodeDetail, Run } from "../../../lib/api/client.ts"
import { itemId } from "../../../lib/plan/itemIds.ts"
import { Badge } from "../../ui/Badge.tsx"
import { Button } from "../../ui/Button.tsx"
import { useRunFocus } from "../useRunFocus.ts"
import { itemDetail, itemLook } from "./ItemRow.tsx"

/** Says which item a node is in, and leads to the same node of its neighbours and back to its loop. */
export function ItemHeading({ run, node, item }: { run: Run; node: string; item: NonNullable<NodeDetail["item"]> }) {
  const { showNode } = useRunFocus(run)
  const { index, loop, total, at } = item
  const step = (by: number) => ({
    variant: "ghost" as const,
    size: "icon" as const,
    disabled: index + by < 0 || index + by >= total,
    onClick: () => showNode(itemId(loop, index + by) + node.slice(item.node.length))
  })
  const detail = itemDetail(item)
  return (
    <div className="space-y-2 rounded-md border bg-canvas p-2 pl-3">
      <div className="flex flex-wrap items-center gap-x-2">
        <h3 className="font-semibold tabular-nums">Item {index}</h3>
        <Badge {...itemLook(item)} />
        <div className="ml-auto flex">
          <Button {...step(-1)} icon={ChevronLeft} aria-label="Previous item" />
          <Button {...step(1)} icon={ChevronRight} aria-label="Next item" />
        </div>
      </div>
      {detail && <p className="text-xs/5 wrap-anywhere text-muted">{detail}</p>}
      <div className="flex flex-wrap gap-2">
        <Button size="sm" icon={Repeat} onClick={() => showNode(loop)}>
          All items
        </Button>
        {at !== undefined && at !== node && (
          <Button size="sm" onClick={() => showNode(at)}>
            Show where it is
          </Button>
        )}
      </div>
    </div>
  )
}
