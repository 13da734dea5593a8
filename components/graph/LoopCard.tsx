import { clsx } from "clsx"
import { Repeat } from "lucide-react"
import { use } from "react"
import { figure, humanize } from "../text/words.ts"
import { toneText } from "../ui/tone.ts"
import { GraphActions } from "./GraphActions.ts"
import { LoopProgress } from "./LoopProgress.tsx"
import { lookOf, type MarkedNode } from "./nodeLook.ts"
import { usePanOnFocus } from "./usePanOnFocus.ts"

const subtitleOf = ({ shownItem, concurrency }: MarkedNode) => {
  if (shownItem !== undefined) return `Showing item ${shownItem}`
  return concurrency === undefined ? "For each item" : `For each item, ${figure(concurrency)} at a time`
}

/** The head of a loop. Its template, or the item on show, is drawn beneath it. */
export function LoopCard({ node }: { node: MarkedNode }) {
  const { selected, select, notes } = use(GraphActions)
  const { label, tone } = lookOf(node)
  const status = node.mark ? label : (notes.get(node.id) ?? (node.state === "per_item" ? undefined : label))
  return (
    <button
      type="button"
      onFocus={usePanOnFocus()}
      aria-pressed={selected === node.id}
      onClick={() => select(node.id)}
      className={clsx(
        "pointer-events-auto size-full overflow-hidden rounded-lg border border-line-strong bg-surface px-3 text-left shadow-xs",
        "hover:border-accent aria-pressed:border-accent aria-pressed:ring-2 aria-pressed:ring-accent/40",
        node.state === "skipped" && "border-dashed"
      )}
    >
      <span className="flex items-center gap-2 font-medium">
        <Repeat className="size-4 shrink-0 text-muted" />
        <span className="truncate">{node.role === "step" ? humanize(node.name!) : "Loop"}</span>{" "}
        <span className={clsx("ml-auto max-w-32 shrink-0 truncate text-xs font-normal", toneText[tone])}>{status}</span>
      </span>
      <span
        className={clsx(
          "block text-xs/4",
          node.shownItem === undefined ? "text-muted" : "font-medium text-accent",
          node.counts && "mb-1"
        )}
      >
        {subtitleOf(node)}
      </span>
      {node.counts && <LoopProgress counts={node.counts} />}
    </button>
  )
}
