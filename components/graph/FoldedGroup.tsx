import { Layers } from "lucide-react"
import { use } from "react"
import type { NodeState } from "../../lib/api/client.ts"
import { toneText } from "../ui/tone.ts"
import { GraphActions } from "./GraphActions.ts"
import { nodeLooks } from "./nodeLook.ts"
import { usePanOnFocus } from "./usePanOnFocus.ts"

export function FoldedGroup({ id, members }: { id: string; members: ReadonlyArray<NodeState> }) {
  const { open } = use(GraphActions)
  const counts = Object.entries(nodeLooks)
    .map(([state, look]) => ({ ...look, count: members.filter((member) => member === state).length }))
    .filter(({ count }) => count > 0)
  return (
    <button
      type="button"
      onFocus={usePanOnFocus()}
      onClick={() => open(id)}
      className="pointer-events-auto size-full overflow-hidden rounded-lg border border-line-strong bg-surface px-3 text-left shadow-xs hover:border-accent"
    >
      <span className="flex items-center gap-2 font-medium">
        <Layers className="size-4 text-muted" />
        {members.length.toLocaleString("en")} in parallel
        <span className="ml-auto text-xs text-accent">Show all</span>
      </span>
      <span className="mt-1 flex flex-wrap gap-x-2.5 text-xs">
        {counts.map(({ label, tone, count }) => (
          <span key={label} className={toneText[tone]}>
            {count.toLocaleString("en")} {label.toLowerCase()}
          </span>
        ))}
      </span>
    </button>
  )
}
