"use client"

import { useQuery } from "@tanstack/react-query"
import { Inbox as InboxIcon } from "lucide-react"
import { useQueryState } from "nuqs"
import { Loaded } from "../data/Loaded.tsx"
import { Pager } from "../data/Pager.tsx"
import { queries } from "../data/queries.ts"
import { count } from "../text/words.ts"
import { Card } from "../ui/Card.tsx"
import { EmptyState } from "../ui/EmptyState.tsx"
import { Page, PageHeader } from "../ui/Page.tsx"
import { TaskRow } from "./TaskRow.tsx"

export function Inbox() {
  const [cursor, setCursor] = useQueryState("cursor", { history: "push", scroll: true })
  const tasks = useQuery(queries.tasks({ cursor: cursor ?? undefined }))
  const total = tasks.data?.total
  return (
    <Page>
      <PageHeader title="Inbox">
        {total ? `${count(total, "open question")}, oldest first` : "Questions that runs have for a person"}
      </PageHeader>
      <Card>
        <Loaded query={tasks} what="the inbox">
          {({ items }) =>
            items.length > 0 ? (
              <ul aria-label="Open questions" className="divide-y">
                {items.map((task) => (
                  <TaskRow key={task.id} task={task} />
                ))}
              </ul>
            ) : (
              <EmptyState icon={InboxIcon} title={cursor ? "Nothing more on this page" : "Nothing to answer"}>
                When a run asks a question, it shows up here at once.
              </EmptyState>
            )
          }
        </Loaded>
      </Card>
      <Pager cursor={cursor} nextCursor={tasks.data?.nextCursor} onMove={(next) => void setCursor(next)} />
    </Page>
  )
}
