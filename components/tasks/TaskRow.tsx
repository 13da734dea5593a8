import { Check, CircleDot, ClipboardList, MessageSquareText, ThumbsUp, UserRoundX, X } from "lucide-react"
import Link from "next/link"
import type { Task } from "../../lib/api/client.ts"
import { humanize, inItem } from "../text/words.ts"
import { Badge } from "../ui/Badge.tsx"
import { MarkdownExcerpt } from "../ui/Markdown.tsx"
import { Ago } from "../ui/Time.tsx"
import { urls } from "../urls.ts"
import { Deadline } from "./Deadline.tsx"

const kindIcons = { confirm: ThumbsUp, select: CircleDot, ask: MessageSquareText, json: ClipboardList }

function Standing({ task: { closed, deadline, unanswerable } }: { task: Task }) {
  if (closed) {
    const { answer } = closed
    if (typeof answer !== "boolean") return null
    return answer ? <Badge icon={Check} label="Yes" tone="good" /> : <Badge icon={X} label="No" tone="neutral" />
  }
  if (unanswerable) return <Badge icon={UserRoundX} label="Nobody can answer" tone="bad" />
  return deadline !== undefined && <Deadline at={deadline} />
}

function Trail({ task }: { task: Task }) {
  const { closed, assignees, attempt } = task
  const at = closed ? closed.at : task.openedAt
  const answerer = closed?.byCaller ? "you" : closed?.by
  return (
    <>
      {humanize(task.flow)}
      {inItem(task.node).replace(" in", ",")} · {closed ? "answered" : "asked"} {answerer && `by ${answerer} `}
      {at !== undefined && <Ago at={at} />}
      {!closed && assignees.length > 0 && ` · for ${assignees.map(({ name }) => name).join(", ")}`}
      {attempt > 1 && ` · attempt ${attempt} of ${task.maxAttempts}`}
    </>
  )
}

export function TaskRow({ task }: { task: Task }) {
  const Icon = kindIcons[task.kind]
  return (
    <li>
      <Link
        href={urls.task(task.id)}
        prefetch={false}
        data-row
        className="flex gap-3 px-4 py-3 -outline-offset-2 hover:bg-canvas"
      >
        <span className="mt-0.5 grid size-8 shrink-0 place-items-center rounded-md bg-sunken text-muted max-sm:hidden">
          <Icon className="size-4" />
        </span>
        <span className="min-w-0 flex-1 space-y-0.5">
          <span className="flex items-center justify-between gap-3">
            <span className="truncate font-semibold">{humanize(task.name)}</span>
            <Standing task={task} />
          </span>
          <span className="line-clamp-2 wrap-anywhere lg:line-clamp-1">
            <MarkdownExcerpt parts={task.promptParts}>{task.prompt}</MarkdownExcerpt>
          </span>
          <span className="block text-xs wrap-anywhere text-muted sm:truncate">
            <Trail task={task} />
          </span>
        </span>
      </Link>
    </li>
  )
}
