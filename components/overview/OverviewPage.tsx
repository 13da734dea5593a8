"use client"

import { useQuery } from "@tanstack/react-query"
import { parseAsStringLiteral, useQueryState } from "nuqs"
import { type Overview, OverviewWindow } from "../../lib/api/client.ts"
import { Loaded } from "../data/Loaded.tsx"
import { queries } from "../data/queries.ts"
import { NoRunsYet } from "../runs/NoRuns.tsx"
import { StartButton } from "../runs/StartButton.tsx"
import { duration, zoneAt } from "../text/time.ts"
import { windows } from "../text/windows.ts"
import { Card } from "../ui/Card.tsx"
import { Disclosure } from "../ui/Disclosure.tsx"
import { Page, PageHeader } from "../ui/Page.tsx"
import { Segments } from "../ui/Segments.tsx"
import { ChartCard } from "./ChartCard.tsx"
import { FailureGroups } from "./FailureGroups.tsx"
import { FiguresTable } from "./FiguresTable.tsx"
import { measures } from "./measures.ts"
import { NeedsAPerson } from "./NeedsAPerson.tsx"

const useWindow = () => useQueryState("window", parseAsStringLiteral(OverviewWindow.literals).withDefault("24h"))
const choices = OverviewWindow.literals.map((value) => ({ value, label: windows[value].short }))

function Lately({ overview }: { overview: Overview }) {
  const [chosen, choose] = useWindow()
  return (
    <>
      <div className="flex flex-wrap items-end justify-between gap-2 pt-2">
        <div>
          <h2 className="text-lg font-semibold">Last {windows[overview.window].name}</h2>
          <p className="text-xs text-muted">
            In steps of {duration(overview.stepMs)}. Times are in {zoneAt(overview.series.at(-1)!.at)}.
          </p>
        </div>
        <Segments label="How far back" value={chosen} options={choices} onChange={(next) => void choose(next)} />
      </div>
      <FailureGroups groups={overview.failures} />
      <div className="grid gap-4 lg:grid-cols-3">
        {measures.map((measure) => (
          <ChartCard key={measure.title} measure={measure} overview={overview} />
        ))}
      </div>
      <Disclosure label="The charts as a table">
        <FiguresTable overview={overview} />
      </Disclosure>
    </>
  )
}

export function OverviewPage() {
  const query = useQuery(queries.overview(useWindow()[0]))
  return (
    <Page>
      <PageHeader title="Overview" actions={<StartButton />} />
      {query.data?.hasRuns ? (
        <>
          <NeedsAPerson attention={query.data.attention} />
          <Lately overview={query.data} />
        </>
      ) : (
        <Card>
          <Loaded query={query} what="the overview">
            {() => <NoRunsYet />}
          </Loaded>
        </Card>
      )}
    </Page>
  )
}
