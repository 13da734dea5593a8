"use client"

import { useQuery } from "@tanstack/react-query"
import { CircleAlert, SearchX, UserRoundX } from "lucide-react"
import type { Task } from "../../lib/api/client.ts"
import { hasStatus } from "../data/api.ts"
import { Loaded } from "../data/Loaded.tsx"
import { queries } from "../data/queries.ts"
import { ReadableValue } from "../form/ReadableValue.tsx"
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
      >
        {humanize(task.flow)}
        {task.startedBy && `, started by ${task.startedBy}`}
      </PageHeader>
      {task.unanswerable && (
        <Notice tone="bad" icon={UserRoundX} title="Nobody can answer this question">
          <p>An operator can reassign it, or an admin can invite someone who may answer.</p>
        </Notice>
      )}
      {task.rejection && !task.closed && (
        <Notice tone="waiting" icon={CircleAlert} title="The last answer was refused">
          <p>{task.rejection}</p>
        </Notice>
      )}
      <Card className="divide-y *:p-4 md:*:p-5">
        <section aria-label="Question">
          <Markdown parts={task.promptParts}>{task.prompt}</Markdown>
        </section>
        {task.context !== undefined && (
          <section aria-label="Details" className="wrap-anywhere">
            <ReadableValue value={task.context} />
          </section>
        )}
        <Loaded query={useQuery(queries.me())} what="your account">
          {(me) => <Answering key={me.name} task={task} me={me} />}
        </Loaded>
      </Card>
      <TaskFacts task={task} />
    </>
  )
}

function NoTask() {
  const me = useQuery(queries.me()).data
  return (
    <EmptyState
      icon={SearchX}
      title="There is no such question for you"
      action={<ButtonLink href={urls.inbox()}>Go to the inbox</ButtonLink>}
    >
      It may be assigned to someone else, or the link may be incomplete.{me && ` You are signed in as ${me.name}.`}
    </EmptyState>
  )
}

export function TaskView({ id }: { id: string }) {
  const task = useQuery(queries.task(id))
  return (
    <Page narrow>
      {/* A task that is given to someone else is gone for an approver, even while it is on their screen. */}
      {hasStatus(task.error, 404) ? (
        <NoTask />
      ) : (
        <Loaded query={task} what="the question">
          {(found) => <TaskPage task={found} />}
        </Loaded>
      )}
    </Page>
  )
}
