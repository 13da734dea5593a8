"use client"

import { useQuery } from "@tanstack/react-query"
import { LoaderCircle } from "lucide-react"
import { Loaded } from "../data/Loaded.tsx"
import { Pager } from "../data/Pager.tsx"
import { queries } from "../data/queries.ts"
import { useMay } from "../data/useMay.ts"
import { cappedCount } from "../text/words.ts"
import { Card } from "../ui/Card.tsx"
import { Page, PageHeader } from "../ui/Page.tsx"
import { useHeldOrder } from "../ui/useHeldOrder.ts"
import { useShownBulk } from "./bulk/actions.ts"
import { BulkReport } from "./bulk/BulkReport.tsx"
import { SelectionBar } from "./bulk/SelectionBar.tsx"
import { useSelection } from "./bulk/useSelection.ts"
import { ExportMenu } from "./ExportMenu.tsx"
import { FilterChips } from "./filters/FilterChips.tsx"
import { RunFilters } from "./filters/RunFilters.tsx"
import { useRunFilter } from "./filters/useRunFilter.ts"
import { NoRuns } from "./NoRuns.tsx"
import { RunRows } from "./RunRows.tsx"
import { SavedViews, ViewAction } from "./SavedViews.tsx"
import { SearchingOn } from "./SearchingOn.tsx"
import { StartButton } from "./StartButton.tsx"

export function RunList() {
  const { filter, filterKey, sort, cursor, moveTo } = useRunFilter()
  const [bulk, showBulk] = useShownBulk()
  const { operate } = useMay()
  const page = useQuery(queries.runs({ ...filter, sort, cursor: cursor ?? undefined }))
  const matching = useQuery(queries.count(filter))
  const isPartial = page.data?.isPartial === true
  const listKey = JSON.stringify([filterKey, sort, cursor])
  const {
    rows: runs,
    note,
    handlers
  } = useHeldOrder(page.data?.items ?? [], listKey, page.isFetchedAfterMount && !isPartial)
  const selection = useSelection(
    filterKey,
    runs.map(({ id }) => id)
  )
  const actions = (
    <>
      <ExportMenu />
      <StartButton flow={filter.flow} />
    </>
  )
  return (
    <Page>
      <PageHeader title="Runs" actions={actions} />
      {bulk && <BulkReport key={bulk} id={bulk} onClose={() => void showBulk(null)} />}
      <SavedViews />
      <div className="space-y-2">
        <RunFilters reasons={runs.flatMap(({ waitReason }) => waitReason ?? [])} />
        <div className="flex min-h-7 flex-wrap items-center gap-1.5">
          <p className="mr-1.5 text-muted tabular-nums">{matching.data && cappedCount(matching.data, "run")}</p>
          <FilterChips />
          <ViewAction />
          {page.isPlaceholderData && <LoaderCircle className="ml-auto size-3.5 text-muted motion-safe:animate-spin" />}
        </div>
        {note}
        <Card aria-busy={page.isPlaceholderData || isPartial} {...handlers}>
          <Loaded query={page} what="the runs">
            {() =>
              runs.length > 0 ? (
                <RunRows
                  runs={runs}
                  selection={operate ? selection : undefined}
                  time={sort === "updated" ? "updatedAt" : "createdAt"}
                />
              ) : (
                !isPartial && <NoRuns />
              )
            }
          </Loaded>
          {isPartial && <SearchingOn error={page.error} onRetry={() => void page.refetch()} />}
        </Card>
      </div>
      <Pager cursor={cursor} nextCursor={page.data?.nextCursor} onMove={moveTo} />
      {!selection.isEmpty && <SelectionBar selection={selection} matching={matching.data} />}
    </Page>
  )
}
