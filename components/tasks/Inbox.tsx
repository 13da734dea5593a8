"use client"

import { keepPreviousData, useQuery } from "@tanstack/react-query"
import { Inbox as InboxIcon, SearchX } from "lucide-react"
import { parseAsString, parseAsStringLiteral, useQueryStates } from "nuqs"
import { TaskView } from "../../lib/api/client.ts"
import { Loaded } from "../data/Loaded.tsx"
import { Pager } from "../data/Pager.tsx"
import { queries } from "../data/queries.ts"
import { enterRows } from "../palette/rows.ts"
import { Button } from "../ui/Button.tsx"
import { Card } from "../ui/Card.tsx"
import { EmptyState } from "../ui/EmptyState.tsx"
import { SearchInput } from "../ui/Input.tsx"
import { Page, PageHeader } from "../ui/Page.tsx"
import { Segments } from "../ui/Segments.tsx"
import { useHeldOrder } from "../ui/useHeldOrder.ts"
import { useSettled } from "../ui/useSettled.ts"
import { TaskRow } from "./TaskRow.tsx"

const parsers = { view: parseAsStringLiteral(TaskView.literals), q: parseAsString, cursor: parseAsString }

const views = {
  mine: {
    label: "Mine",
    about: "For you to answer, nearest deadline first",
    none: "Nothing to answer"
  },
  all: { label: "All", about: "Every open question, nearest deadline first", none: "No open questions" },
  answered: { label: "Answered", about: "Answered questions, latest first", none: "No answers yet" }
}

export function Inbox() {
  const [asked, change] = useQueryStates(parsers)
  const me = useQuery(queries.me())
  const counts = useQuery(queries.taskCount()).data
  // A viewer can answer nothing, and an approver sees only what they can answer.
  const needless = me.data?.role === "viewer" ? "mine" : me.data?.role === "approver" ? "all" : undefined
  const offered = TaskView.literals.filter((view) => view !== needless)
  const view = offered.find((one) => one === asked.view) ?? offered[0]!
  const q = useSettled(asked.q?.trim() || undefined)
  const tasks = useQuery({
    ...queries.tasks({ view, q, cursor: asked.cursor ?? undefined }),
    placeholderData: (data, before) =>
      (before?.queryKey[1] as { view?: string } | undefined)?.view === view ? keepPreviousData(data) : undefined
  })
  const isLoaded = tasks.isFetchedAfterMount && !tasks.isPlaceholderData
  const listKey = JSON.stringify([view, q, asked.cursor])
  const { rows, note, handlers } = useHeldOrder(tasks.data?.items ?? [], listKey, isLoaded)
  const labelOf = (one: TaskView) => `${views[one].label} ${(one !== "answered" && counts?.[one]) || ""}`.trim()
  const show = (next: TaskView) => void change({ view: next, cursor: null })
  const others = view === "mine" && counts !== undefined && counts.all > counts.mine

  const none = q ? (
    <EmptyState icon={SearchX} title="No question matches" />
  ) : (
    <EmptyState
      icon={InboxIcon}
      title={asked.cursor ? "Nothing more on this page" : views[view].none}
      action={others && <Button onClick={() => show("all")}>See questions for others</Button>}
    >
      {view !== "answered" && "A new question shows up here at once."}
    </EmptyState>
  )
  return (
    <Page>
      <PageHeader title="Inbox">{views[view].about}</PageHeader>
      <search className="flex flex-wrap items-center gap-2">
        <Segments
          label="Which questions"
          value={view}
          options={offered.map((value) => ({ value, label: labelOf(value) }))}
          onChange={show}
        />
        <SearchInput
          aria-label="Search the questions"
          placeholder="Search"
          maxLength={200}
          className="min-w-28 flex-1 sm:max-w-72"
          value={asked.q ?? ""}
          onKeyDown={enterRows}
          onChange={(event) => void change({ q: event.target.value || null, cursor: null })}
        />
      </search>
      {note}
      <Card {...handlers}>
        <Loaded query={tasks} what="the inbox">
          {() =>
            rows.length === 0 ? (
              none
            ) : (
              <ul aria-label={view === "answered" ? "Answered questions" : "Open questions"} className="divide-y">
                {rows.map((task) => (
                  <TaskRow key={task.id} task={task} />
                ))}
              </ul>
            )
          }
        </Loaded>
      </Card>
      <Pager
        cursor={asked.cursor}
        nextCursor={tasks.data?.nextCursor}
        onMove={(cursor) => void change({ cursor }, { history: "push", scroll: true })}
      />
    </Page>
  )
}
