import { clsx } from "clsx"
import { TriangleAlert } from "lucide-react"
import { use } from "react"
import type { GraphNode } from "../../lib/api/client.ts"
import { toneBorder, toneFill, toneText } from "../ui/tone.ts"
import { GraphActions } from "./GraphActions.ts"
import { hasBegun } from "./layout.ts"
import { isIrreversible, nodeLooks, nodeTitle } from "./nodeLook.ts"
import { usePanOnFocus } from "./usePanOnFocus.ts"

export function StepCard({ node, note }: { node: GraphNode; note: string | undefined }) {
  const { selected, select } = use(GraphActions)
  const { label, icon: Icon, tone, spins } = nodeLooks[node.state]
  const title = nodeTitle(node)
  return (
    <button
      type="button"
      onFocus={usePanOnFocus()}
      title={title}
      aria-pressed={selected === node.id}
      onClick={() => select(node.id)}
      className={clsx(
        "pointer-events-auto flex size-full items-center gap-2.5 rounded-lg border px-3 text-left",
        "hover:border-accent aria-pressed:border-accent aria-pressed:ring-2 aria-pressed:ring-accent/40",
        node.state === "skipped" && "border-dashed border-line-strong bg-canvas text-muted",
        (node.state === "pending" || tone === "good") && "border-line-strong bg-surface shadow-xs",
        hasBegun(node.state) && tone !== "good" && [toneBorder[tone], toneFill[tone], "shadow-sm"]
      )}
    >
      <Icon className={clsx("size-4.5 shrink-0", toneText[tone], spins && "motion-safe:animate-spin")} />
      <span className="min-w-0 flex-1">
        <span className="block truncate font-medium">{title}</span>
        <span className="flex items-center justify-between gap-2 text-xs">
          <span className={clsx("truncate", tone === "good" ? "text-muted" : toneText[tone])}>{note ?? label}</span>
          {isIrreversible(node) && (
            <span className={clsx("flex shrink-0 items-center gap-1", node.state !== "skipped" && "text-waiting")}>
              <TriangleAlert className="size-3" />
              Irreversible
            </span>
          )}
        </span>
      </span>
    </button>
  )
}
