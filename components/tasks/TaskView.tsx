"use client"

import { useQuery } from "@tanstack/react-query"
import { CircleAlert, SearchX } from "lucide-react"
import type { Task } from "../../lib/api/client.ts"
import { Loaded } from "../data/Loaded.tsx"
import { queries } from "../data/queries.ts"
import { humanize } from "../text/words.ts"
import { ButtonLink } from "../ui/Button.tsx"
import { Card } from "../ui/Card.tsx"
import { EmptyState } from "../ui/EmptyState.tsx"
import { Markdown } from "../ui/Markdown.tsx"
import { Notice } from "../ui/Notice.tsx"
import { Page, PageHeader } from "../ui/Page.tsx"
import { urls } from "../urls.ts"
import { Answering } from "./Answering.tsx"
import { Deadline } from "./Deadline.tsx"
import { TaskFacts } from "./TaskFacts.tsx"

function TaskPage({ task }: { task: Task }) {
  return (
    <>
      <PageHeader
        title={humanize(task.name)}
        back={{ href: urls.inbox(), label: "Inbox" }}
        badge={!task.closed && task.deadline !== undefined && <Deadline at={task.deadline} />}
      />
      {task.rejection && !task.closed && (
        <Notice tone="waiting" icon={CircleAlert} title="The last answer was refused">
          <p>{task.rejection}</p>
        </Notice>
      )}
      <Card className="divide-y *:p-4 md:*:p-5">
        <section aria-label="Question">
          <Markdown>{task.prompt}</Markdown>
        </section>
        <Answering task={task} />
      </Card>
      <TaskFacts task={task} />
    </>
  )
}

export function TaskView({ id }: { id: string }) {
  const notFound = (
    <EmptyState
      icon={SearchX}
      title="No such question"
      action={<ButtonLink href={urls.inbox()}>Go to the inbox</ButtonLink>}
    >
      Check that the link is complete.
    </EmptyState>
  )
  return (
    <Page narrow>
      <Loaded query={useQuery(queries.task(id))} what="the question" notFound={notFound}>
        {(task) => <TaskPage task={task} />}
      </Loaded>
    </Page>
  )
}
