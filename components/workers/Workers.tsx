"use client"

import { useQuery } from "@tanstack/react-query"
import type { WorkerList } from "../../lib/api/client.ts"
import { Loaded } from "../data/Loaded.tsx"
import { queries } from "../data/queries.ts"
import { count, figure } from "../text/words.ts"
import { Card } from "../ui/Card.tsx"
import { Page, PageHeader } from "../ui/Page.tsx"
import { MissingFlows } from "./MissingFlows.tsx"
import { WorkerRow } from "./WorkerRow.tsx"

const total = (counts: ReadonlyArray<number>) => counts.reduce((sum, each) => sum + each, 0)

function Roster({ items, missingFlows, database }: WorkerList) {
  const working = items.filter(({ state }) => state === "working")
  const allFlows = [...new Set(working.flatMap(({ flows }) => flows))].toSorted()
  const active = total(working.map((worker) => worker.active))
  const capacity = total(working.map((worker) => worker.capacity))
  return (
    <>
      {missingFlows.length > 0 && <MissingFlows flows={missingFlows} />}
      <Card>
        <p className="border-b px-4 py-2.5 font-semibold">
          {count(working.length, "worker")} taking runs, with {figure(active)} of {count(capacity, "place")} in use
        </p>
        <ul aria-label="Workers" className="divide-y">
          {items.map((worker) => (
            <WorkerRow key={worker.id} worker={worker} allFlows={allFlows} />
          ))}
        </ul>
      </Card>
      <p className="text-xs text-muted">
        A run takes a place only while it is running, and none while it waits.{" "}
        {database === "sqlite"
          ? "A SQLite database belongs to one process. On PostgreSQL, any number can share the work."
          : "To add places, start another signalbox worker on the same database."}
      </p>
    </>
  )
}

export function Workers() {
  return (
    <Page>
      <PageHeader title="Workers">The processes that drive runs, and the flows that each has</PageHeader>
      <Loaded query={useQuery(queries.workers())} what="the workers">
        {(list) => <Roster {...list} />}
      </Loaded>
    </Page>
  )
}
