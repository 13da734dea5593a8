import { clsx } from "clsx"
import { Layers } from "lucide-react"
import { use } from "react"
import { toneText } from "../ui/tone.ts"
import type { Item } from "./blocks.ts"
import { GraphActions } from "./GraphActions.ts"
import { joinLabels } from "./layout.ts"
import { lookOf, nodeLooks } from "./nodeLook.ts"
import { usePanOnFocus } from "./usePanOnFocus.ts"

const pressingFirst = ["failed", "unknown", "running", "waiting", "built", "replayed", "pending", "skipped"] as const

/** A wide group as counts. It stays as the group's heading once that is open. */
export function GroupCard({ group: { node, members, open } }: { group: Extract<Item, { type: "group" }> }) {
  const { toggle } = use(GraphActions)
  const looks = members.map(lookOf)
  const ofStates = pressingFirst.map((state) => nodeLooks[state])
  const kinds = new Map(
    [...looks.filter((look) => !ofStates.includes(look)), ...ofStates].map((look) => [look.label, look])
  )
  const counts = [...kinds.values()]
    .map((kind) => ({ ...kind, count: looks.filter(({ label }) => label === kind.label).length }))
    .filter(({ count }) => count > 0)
  return (
    <button
      type="button"
      aria-expanded={open}
      title={joinLabels[node.mode ?? ""]}
      onFocus={usePanOnFocus()}
      onClick={() => toggle(node.id)}
      className={clsx(
        "pointer-events-auto size-full rounded-lg border border-line-strong bg-surface px-3 text-left hover:border-accent",
        !open && "shadow-[0_5px_0_-3px_var(--color-line-strong)]"
      )}
    >
      <span className="flex items-center gap-2 font-medium">
        <Layers className="size-4 text-muted" />
        {members.length.toLocaleString("en")} {node.kind === "Race" ? "in a race" : "in parallel"}
        <span className="ml-auto text-xs text-accent">{open ? "Fold" : "Show all"}</span>
      </span>
      <span className="mt-1 flex max-h-8 flex-wrap gap-x-2.5 overflow-hidden text-xs">
        {counts.map(({ label, tone, count }) => (
          <span key={label} className={toneText[tone]}>
            {count.toLocaleString("en")} {label.toLowerCase()}
          </span>
        ))}
      </span>
    </button>
  )
}
