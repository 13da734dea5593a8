import { useQuery } from "@tanstack/react-query"
import { ArrowRight, Ban, CircleCheck } from "lucide-react"
import type { Task, TaskClosure } from "../../lib/api/client.ts"
import { queries } from "../data/queries.ts"
import { ButtonLink } from "../ui/Button.tsx"
import { Notice } from "../ui/Notice.tsx"
import { Moment } from "../ui/Time.tsx"
import { urls } from "../urls.ts"
import { RecordedAnswer } from "./RecordedAnswer.tsx"

interface Props {
  task: Task
  closed: TaskClosure
  /** Whether this page gave the answer. */
  mine: boolean
}

/** The receipt for an answer, or the reason why a task takes none. */
export function Closure({ task, closed: { reason, message, at, by, answer }, mine }: Props) {
  const next = useQuery(queries.tasks({ limit: 2 })).data?.items.find(({ id }) => id !== task.id)
  const answered = reason === "answered"
  const title = mine
    ? "Your answer was recorded"
    : answered
      ? "This question has been answered"
      : "This question is closed"
  return (
    <>
      <Notice role="alert" tone={mine ? "good" : "neutral"} icon={answered ? CircleCheck : Ban} title={title}>
        <p>{answered && by ? `Answered by ${by}` : message}</p>
        {at !== undefined && (
          <p className="text-muted">
            <Moment at={at} />
          </p>
        )}
      </Notice>
      {answer !== undefined && <RecordedAnswer task={task} answer={answer} />}
      <div className="flex flex-wrap gap-2">
        {next && (
          <ButtonLink variant="primary" href={urls.task(next.id)}>
            Next question <ArrowRight />
          </ButtonLink>
        )}
        {task.runId && <ButtonLink href={urls.run(task.runId)}>See the run</ButtonLink>}
      </div>
    </>
  )
}
