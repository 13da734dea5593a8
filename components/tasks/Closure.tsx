import { Ban, CircleCheck, RotateCcw } from "lucide-react"
import type { Task, TaskClosure } from "../../lib/api/client.ts"
import { ButtonLink } from "../ui/Button.tsx"
import { Notice } from "../ui/Notice.tsx"
import { Moment } from "../ui/Time.tsx"
import { urls } from "../urls.ts"
import { Onward } from "./Onward.tsx"
import { RecordedAnswer } from "./RecordedAnswer.tsx"

interface Props {
  task: Task
  closed: TaskClosure
  /** Whether this page gave the answer. */
  sentHere: boolean
}

const titleOf = ({ reason, byCaller }: TaskClosure) => {
  if (reason !== "answered") return "This question is closed"
  return byCaller ? "You have answered this question" : "This question has been answered"
}

/** The form that had the focus is gone, and on a phone the receipt may be off the screen. */
const bringIntoView = (receipt: HTMLElement | null) => receipt?.focus()

/** The receipt for an answer, or the reason why a task takes none. */
export function Closure({ task, closed, sentHere }: Props) {
  const { reason, message, at, by, byCaller, answer, comment } = closed
  const answered = reason === "answered"
  return (
    <div ref={sentHere ? bringIntoView : undefined} tabIndex={-1} className="space-y-4 outline-none">
      <Notice
        role="alert"
        tone={sentHere || byCaller ? "good" : "neutral"}
        icon={answered ? CircleCheck : Ban}
        title={sentHere ? "Your answer was recorded" : titleOf(closed)}
      >
        <p>{answered && by ? `Answered by ${by}` : message}</p>
        {at !== undefined && (
          <p className="text-muted">
            <Moment at={at} />
          </p>
        )}
      </Notice>
      {answer !== undefined && <RecordedAnswer task={task} answer={answer} />}
      {comment && (
        <p className="wrap-anywhere whitespace-pre-wrap">
          <span className="text-muted">Why: </span>
          {comment}
        </p>
      )}
      {task.askedAgainAs !== undefined && (
        <Notice
          tone="waiting"
          icon={RotateCcw}
          title="This answer was refused, and the question was asked again"
          action={<ButtonLink href={urls.task(task.askedAgainAs)}>Open it</ButtonLink>}
        />
      )}
      <Onward task={task} />
    </div>
  )
}
