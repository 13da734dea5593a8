/* oxlint-disable jsx-a11y/prefer-tag-over-role -- No native element is a combobox with rich options. */
import { clsx } from "clsx"
import { type KeyboardEvent, useId, useMemo, useState } from "react"
import type { GraphNode } from "../../lib/api/client.ts"
import { SearchInput } from "../ui/Input.tsx"
import { toneText } from "../ui/tone.ts"
import { lookOf } from "./nodeLook.ts"
import { searchOf } from "./search.ts"

const listed = 7

interface Props {
  plan: ReadonlyArray<GraphNode>
  everything: boolean
  names: ReadonlyMap<string, string> | undefined
  onPick: (nodeId: string) => void
}

export function GraphSearch({ plan, everything, names, onPick }: Props) {
  const id = useId()
  const [query, setQuery] = useState("")
  const [cursor, setCursor] = useState<number>()
  const open = cursor !== undefined && query.trim() !== ""
  const search = useMemo(() => (open ? searchOf(plan, everything, names) : undefined), [open, plan, everything, names])
  const matches = useMemo(() => search?.(query) ?? [], [search, query])
  const active = Math.min(cursor ?? 0, matches.length - 1)
  const first = Math.max(0, active - listed + 1)

  const pick = (node: GraphNode) => {
    setCursor(undefined)
    onPick(node.id)
  }
  const onKeyDown = (event: KeyboardEvent) => {
    if (event.key === "ArrowDown") setCursor(open ? active + 1 : 0)
    else if (event.key === "ArrowUp") setCursor(Math.max(0, active - 1))
    else if (event.key === "Escape" && open) setCursor(undefined)
    else if (event.key !== "Enter") return
    else if (matches[active]) pick(matches[active].node)
    event.preventDefault()
  }

  return (
    <div className="relative min-w-0 flex-1 basis-32 sm:max-w-64">
      <SearchInput
        role="combobox"
        aria-label="Find a step"
        placeholder="Find a step"
        autoComplete="off"
        aria-expanded={matches.length > 0}
        aria-controls={id}
        aria-activedescendant={active >= 0 ? `${id}-${active}` : undefined}
        value={query}
        onChange={({ target }) => {
          setQuery(target.value)
          setCursor(0)
        }}
        onClick={() => setCursor(0)}
        onBlur={() => setCursor(undefined)}
        onKeyDown={onKeyDown}
      />
      <div hidden={!open} className="absolute top-full z-10 mt-1 w-76 rounded-lg border bg-surface p-1 shadow-lg">
        <div id={id} role="listbox" aria-label="Matching steps" hidden={matches.length === 0}>
          {matches.slice(first, first + listed).map(({ node, title, member }, offset) => {
            const { icon: Icon, tone, label } = lookOf(node)
            return (
              <div
                key={node.id}
                id={`${id}-${first + offset}`}
                role="option"
                tabIndex={-1}
                aria-selected={first + offset === active}
                onMouseDown={(event) => {
                  event.preventDefault()
                  pick(node)
                }}
                className="flex cursor-pointer items-center gap-2 rounded-md px-2 py-1.5 hover:bg-sunken aria-selected:bg-sunken"
              >
                <Icon className={clsx("size-3.5 shrink-0", toneText[tone])} />
                <span className="min-w-0 flex-1 truncate">
                  {title} {member && <span className="text-muted">· {member}</span>}
                </span>
                <span className="shrink-0 text-xs text-muted">{label}</span>
              </div>
            )
          })}
        </div>
        <p aria-live="polite" className="px-2 py-1 text-xs text-muted">
          {matches.length === 0 ? "No step matches." : `${active + 1} of ${matches.length.toLocaleString("en")}`}
        </p>
      </div>
    </div>
  )
}
