import { ChartGantt, ScrollText, Workflow } from "lucide-react"
import { Tabs } from "radix-ui"
import type { Run } from "../../lib/api/client.ts"
import { History } from "./history/History.tsx"
import { Rounds } from "./Rounds.tsx"
import { RunGraph } from "./RunGraph.tsx"
import { Timeline } from "./timeline/Timeline.tsx"
import { useRunFocus, type View } from "./useRunFocus.ts"

const tabs = [
  { value: "graph", label: "Graph", icon: Workflow, Content: RunGraph },
  { value: "timeline", label: "Timeline", icon: ChartGantt, Content: Timeline },
  { value: "history", label: "History", icon: ScrollText, Content: History }
]

export function RunTabs({ run }: { run: Run }) {
  const { view, showView } = useRunFocus(run)
  return (
    <Tabs.Root
      value={view}
      onValueChange={(next) => showView(next as View)}
      className="overflow-clip rounded-lg border bg-surface lg:sticky lg:top-4"
    >
      <div className="flex flex-wrap items-center justify-between gap-x-2 border-b px-1.5">
        <Tabs.List aria-label="Views of the run" className="-mb-px flex">
          {tabs.map(({ value, label, icon: Icon }) => (
            <Tabs.Trigger
              key={value}
              value={value}
              className="flex h-10 items-center gap-1.5 border-b-2 border-transparent px-2.5 pt-0.5 font-medium text-muted -outline-offset-2 hover:text-ink aria-selected:border-ink aria-selected:text-ink"
            >
              <Icon className="size-3.5" />
              {label}
            </Tabs.Trigger>
          ))}
        </Tabs.List>
        {view === "graph" && <Rounds run={run} />}
      </div>
      {tabs.map(({ value, Content }) => (
        <Tabs.Content key={value} value={value} tabIndex={-1} className="outline-none">
          <Content run={run} />
        </Tabs.Content>
      ))}
    </Tabs.Root>
  )
}
