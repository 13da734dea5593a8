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
import { useHeld } from "../ui/useHeld.tsx"
import { ChartCard } from "./ChartCard.tsx"
import { FailureGroups } from "./FailureGroups.tsx"
import { FiguresTable } from "./FiguresTable.tsx"
import { measures } from "./measures.ts"
import { mostShown, NeedsAPerson } from "./NeedsAPerson.tsx"
import { RestoredItems } from "./RestoredItems.tsx"

const useWindow = () => useQueryState("window", parseAsStringLiteral(OverviewWindow.literals).withDefault("24h"))
const choices = OverviewWindow.literals.map((value) => ({ value, label: windows[value].short }))

/** Differs between two overviews if a row of one is in another place in the other. */
const placesOf = ({ attention, failures }: Overview) =>
  JSON.stringify([
    attention.map(({ runs }) => runs.slice(0, mostShown).map(({ id }) => id)),
    failures.map(({ flow, fault }) => [flow, fault])
  ])

/** They are held as one, because the first pushes the second down as it grows. */
function Lists({ overview, isLoaded }: { overview: Overview; isLoaded: boolean }) {
  const [chosen, choose] = useWindow()
  const { held, note, handlers } = useHeld(overview, overview.window, isLoaded)
  const isBehind = placesOf(held) !== placesOf(overview)
  const { attention, failures } = isBehind ? held : overview
  return (
    <>
      {isBehind && note}
      <div className="space-y-4" {...handlers}>
        <NeedsAPerson attention={attention} />
        <div className="flex flex-wrap items-end justify-between gap-2 pt-2">
          <div>
            <h2 className="text-lg font-semibold">Last {windows[overview.window].name}</h2>
            <p className="text-xs text-muted">
              In steps of {duration(overview.stepMs)}. Times are in {zoneAt(overview.series.at(-1)!.at)}.
            </p>
          </div>
          <Segments label="How far back" value={chosen} options={choices} onChange={(next) => void choose(next)} />
        </div>
        <FailureGroups groups={failures} />
      </div>
    </>
  )
}

function Charts({ overview }: { overview: Overview }) {
  return (
    <>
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
      <RestoredItems />
      {query.data?.hasRuns ? (
        <>
          <Lists overview={query.data} isLoaded={query.isFetchedAfterMount} />
          <Charts overview={query.data} />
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
