import { CircleDot, ClipboardList, MessageSquareText, ThumbsUp } from "lucide-react"
import Link from "next/link"
import type { Task } from "../../lib/api/client.ts"
import { humanize } from "../text/words.ts"
import { MarkdownExcerpt } from "../ui/Markdown.tsx"
import { Ago } from "../ui/Time.tsx"
import { urls } from "../urls.ts"
import { Deadline } from "./Deadline.tsx"

const kindIcons = { confirm: ThumbsUp, select: CircleDot, ask: MessageSquareText, json: ClipboardList }

export function TaskRow({ task }: { task: Task }) {
  const Icon = kindIcons[task.kind]
  return (
    <li>
      <Link
        href={urls.task(task.id)}
        prefetch={false}
        className="flex gap-3 px-4 py-3 -outline-offset-2 hover:bg-canvas"
      >
        <span className="mt-0.5 grid size-8 shrink-0 place-items-center rounded-md bg-sunken text-muted max-sm:hidden">
          <Icon className="size-4" />
        </span>
        <span className="min-w-0 flex-1 space-y-0.5">
          <span className="flex items-center justify-between gap-3">
            <span className="truncate font-semibold">{humanize(task.name)}</span>
            {task.deadline !== undefined && <Deadline at={task.deadline} />}
          </span>
          <span className="line-clamp-2 wrap-anywhere lg:line-clamp-1">
            <MarkdownExcerpt>{task.prompt}</MarkdownExcerpt>
          </span>
          <span className="block truncate text-xs text-muted">
            {task.flow}
            {task.openedAt !== undefined && (
              <>
                {" "}
                · asked <Ago at={task.openedAt} />
              </>
            )}
            {task.attempt > 1 && ` · attempt ${task.attempt} of ${task.maxAttempts}`}
          </span>
        </span>
      </Link>
    </li>
  )
}
