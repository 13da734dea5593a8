import { useMemo, useState } from "react"
import type { AdoptionPreview, GraphNode, MappedStep } from "../../lib/api/client.ts"
import { nodeTitle } from "../graph/nodeLook.ts"
import { PlanGraph } from "../graph/PlanGraph.tsx"
import { figure, withStepNames } from "../text/words.ts"
import type { Look } from "../ui/Badge.tsx"
import { Section } from "../ui/Card.tsx"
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
    .flatMap((node) => (node.action ? `“${withStepNames(node.id, nodeTitle(node))}”` : (parts[node.kind] ?? [])))
  if (names.length === 0) return "nothing"
  const more = names.length > mostNamed ? [`${figure(names.length - mostNamed)} more`] : []
  return new Intl.ListFormat("en").format([...names.slice(0, mostNamed), ...more])
}

const sides = [
  { plan: "recorded", end: "from", title: "Recorded plan", lead: "Removed from the flow:", changes: "removed" },
  { plan: "current", end: "to", title: "New plan", lead: "Added to the flow:", changes: "added" }
] as const

type Selection = Pick<MappedStep, "from" | "to">

interface Props {
  preview: AdoptionPreview
  side: (typeof sides)[number]
  marks: ReadonlyMap<string, Look>
  selected: Selection
  onSelect: (selected: Selection) => void
}

function Plan({ preview, side: { plan, end, title, lead, changes }, marks, selected, onSelect }: Props) {
  const { steps } = preview
  const names = useMemo(
    () => new Map(steps.flatMap((step) => (step.name && step[end] ? [[step[end], step.name] as const] : []))),
    [steps, end]
  )
  const select = (id: string) =>
    onSelect(steps.find((step) => step[end] === id && step.fate !== "undecided") ?? { [end]: id })
  return (
    <Section title={title}>
      <div className="-m-4 overflow-hidden rounded-b-lg">
        <p className="border-b px-4 py-2 wrap-anywhere text-muted">
          {lead} {listOf(preview[plan].nodes, preview[changes])}.
        </p>
        <PlanGraph
          {...preview[plan]}
          {...{ names, marks }}
          notes={noNotes}
          selected={selected[end] ?? null}
          onSelect={select}
        />
      </div>
    </Section>
  )
}

/** The two plans side by side. Choosing a step in one shows where it is in the other. */
export function Plans({ preview }: { preview: AdoptionPreview }) {
  const [selected, onSelect] = useState<Selection>({})
  const marks = useMemo(() => marksOf(preview), [preview])
  return (
    <div className="grid grid-cols-1 items-start gap-4 lg:grid-cols-2">
      {sides.map((side) => (
        <Plan key={side.plan} marks={marks[side.plan]} {...{ preview, side, selected, onSelect }} />
      ))}
    </div>
  )
}
