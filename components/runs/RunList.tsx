"use client"

import { useQuery } from "@tanstack/react-query"
import { Activity, Play, SearchX } from "lucide-react"
import { Loaded } from "../data/Loaded.tsx"
import { Pager } from "../data/Pager.tsx"
import { queries } from "../data/queries.ts"
import { Button, ButtonLink } from "../ui/Button.tsx"
import { Card } from "../ui/Card.tsx"
import { EmptyState } from "../ui/EmptyState.tsx"
import { Page, PageHeader } from "../ui/Page.tsx"
import { urls } from "../urls.ts"
import { RunFilters } from "./RunFilters.tsx"
import { RunRows } from "./RunRows.tsx"
import { useRunFilter } from "./useRunFilter.ts"

function NoRuns() {
  const [filter, setFilter] = useRunFilter()
  return Object.values(filter).some(Boolean) ? (
    <EmptyState
      icon={SearchX}
      title="No run matches"
      action={<Button onClick={() => void setFilter(null)}>Clear the filters</Button>}
    >
      The search looks at ids and keys.
    </EmptyState>
  ) : (
    <EmptyState icon={Activity} title="No runs yet" action={<ButtonLink href={urls.flows()}>Choose a flow</ButtonLink>}>
      Start one here, from your code or through the API. It shows up at once.
    </EmptyState>
  )
}

export function RunList() {
  const [{ status, flow, q, cursor }, setFilter] = useRunFilter()
  const runs = useQuery(
    queries.runs({
      status: status ?? undefined,
      flow: flow ?? undefined,
      q: q?.trim() || undefined,
      cursor: cursor ?? undefined
    })
  )
  const start = (
    <ButtonLink variant="primary" icon={Play} href={flow ? urls.start(flow) : urls.flows()}>
      Start a run
    </ButtonLink>
  )
  return (
    <Page>
      <PageHeader title="Runs" actions={start} />
      <RunFilters />
      <Card>
        <Loaded query={runs} what="the runs">
          {({ items }) => (items.length > 0 ? <RunRows runs={items} /> : <NoRuns />)}
        </Loaded>
      </Card>
      <Pager
        cursor={cursor}
        nextCursor={runs.data?.nextCursor}
        onMove={(next) => void setFilter({ cursor: next }, { history: "push", scroll: true })}
      />
    </Page>
  )
}
