"use client"

import { useQuery } from "@tanstack/react-query"
import { SearchX, Workflow } from "lucide-react"
import { parseAsString, useQueryState } from "nuqs"
import type { FlowSummary } from "../../lib/api/client.ts"
import { Loaded } from "../data/Loaded.tsx"
import { queries } from "../data/queries.ts"
import { enterRows } from "../palette/rows.ts"
import { Card } from "../ui/Card.tsx"
import { EmptyState } from "../ui/EmptyState.tsx"
import { SearchInput } from "../ui/Input.tsx"
import { Page, PageHeader } from "../ui/Page.tsx"
import { FlowRow } from "./FlowRow.tsx"

function Flows({ flows, search }: { flows: ReadonlyArray<FlowSummary>; search: string }) {
  if (flows.length === 0) {
    return (
      <EmptyState icon={Workflow} title="No flows are registered">
        Add <code>Interpreter.layer(YourFlow)</code> to the layer that your flows file exports.
      </EmptyState>
    )
  }
  const text = search.trim().toLowerCase()
  const found = flows.filter(({ name, description }) => `${name} ${description}`.toLowerCase().includes(text))
  return found.length > 0 ? (
    <ul aria-label="Flows" className="divide-y">
      {found.map((flow) => (
        <FlowRow key={flow.name} flow={flow} />
      ))}
    </ul>
  ) : (
    <EmptyState icon={SearchX} title="No flow matches">
      The search looks at names and descriptions.
    </EmptyState>
  )
}

export function FlowList() {
  const [search, setSearch] = useQueryState("q", parseAsString.withDefault(""))
  const field = (
    <SearchInput
      aria-label="Search the flows"
      placeholder="Search the flows"
      className="w-[calc(100vw-2rem)] max-w-full sm:w-64"
      onKeyDown={enterRows}
      value={search}
      onChange={(event) => void setSearch(event.target.value)}
    />
  )
  return (
    <Page>
      <PageHeader title="Flows" actions={field}>
        Everything that this server can run
      </PageHeader>
      <Card>
        <Loaded query={useQuery(queries.health())} what="the flows">
          {({ items }) => <Flows flows={items} search={search} />}
        </Loaded>
      </Card>
    </Page>
  )
}
