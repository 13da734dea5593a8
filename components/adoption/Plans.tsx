import { type ComponentProps, useId, useMemo, useState } from "react"
import type { AdoptionPreview, GraphNode } from "../../lib/api/client.ts"
import { nodeTitle } from "../graph/nodeLook.ts"
import { PlanGraph } from "../graph/PlanGraph.tsx"
import { figure } from "../text/words.ts"
import { marksOf } from "./words.ts"

const noNotes = new Map<string, string>()
const mostNamed = 6

const parts: Partial<Record<string, string>> = {
  Map: "a map",
  All: "a parallel group",
  Race: "a race",
  Branch: "a branch",
  Catch: "a catch",
  Fail: "a failure"
}

/** Sequences and constants only hold the other parts together, and are not named. */
const listOf = (nodes: ReadonlyArray<GraphNode>, ids: ReadonlyArray<string>) => {
  const wanted = new Set(ids)
  const names = nodes
    .filter(({ id }) => wanted.has(id))
    .flatMap((node) => (node.action ? `“${nodeTitle(node)}”` : (parts[node.kind] ?? [])))
  if (names.length === 0) return "nothing"
  const more = names.length > mostNamed ? [`${figure(names.length - mostNamed)} more`] : []
  return new Intl.ListFormat("en").format([...names.slice(0, mostNamed), ...more])
}

function Plan({ title, note, ...graph }: { title: string; note: string } & ComponentProps<typeof PlanGraph>) {
  const id = useId()
  return (
    <section aria-labelledby={id} className="min-w-0 overflow-hidden rounded-lg border bg-surface">
      <div className="flex flex-wrap items-baseline gap-x-3 border-b px-4 py-2.5">
        <h2 id={id} className="font-semibold">
          {title}
        </h2>
        <p className="min-w-0 wrap-anywhere text-muted">{note}</p>
      </div>
      <PlanGraph {...graph} />
    </section>
  )
}

/** The two plans side by side. Choosing a step in one shows where it is in the other. */
export function Plans({ preview }: { preview: AdoptionPreview }) {
  const { recorded, current, steps, added, removed } = preview
  const [selected, setSelected] = useState<{ from?: string | undefined; to?: string | undefined }>({})
  const marks = useMemo(() => marksOf(preview), [preview])
  const names = useMemo(() => {
    const on = (side: "from" | "to") =>
      new Map(
        steps.flatMap((step) => (step.name !== undefined && step[side] ? [[step[side], step.name] as const] : []))
      )
    return { recorded: on("from"), current: on("to") }
  }, [steps])
  const select = (side: "from" | "to") => (id: string) =>
    setSelected(steps.find((step) => step[side] === id && step.fate !== "undecided") ?? { [side]: id })
  return (
    <div className="grid grid-cols-1 items-start gap-4 lg:grid-cols-2">
      <Plan
        title="Recorded plan"
        note={`Loses ${listOf(recorded.nodes, removed)}`}
        {...recorded}
        notes={noNotes}
        names={names.recorded}
        marks={marks.recorded}
        selected={selected.from ?? null}
        onSelect={select("from")}
      />
      <Plan
        title="New plan"
        note={`Gains ${listOf(current.nodes, added)}`}
        {...current}
        notes={noNotes}
        names={names.current}
        marks={marks.current}
        selected={selected.to ?? null}
        onSelect={select("to")}
      />
    </div>
  )
}
