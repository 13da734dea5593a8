import { useQuery } from "@tanstack/react-query"
import { ArrowRight } from "lucide-react"
import type { Task } from "../../lib/api/client.ts"
import { queries } from "../data/queries.ts"
import { count, humanize } from "../text/words.ts"
import { ButtonLink } from "../ui/Button.tsx"
import { urls } from "../urls.ts"

/** Where to go from a task that is closed. */
export function Onward({ task }: { task: Task }) {
  const waiting = useQuery(queries.nextTask(task.id)).data
  const next = waiting?.task
  return (
    <div className="space-y-2">
      <p className="min-h-5 wrap-anywhere text-muted">
        {next
          ? `${count(waiting.remaining, "more question")} for you. Next: ${humanize(next.name)}`
          : waiting && "Nothing else is waiting for you."}
      </p>
      <div className="flex flex-wrap gap-2 *:max-sm:flex-1">
        {next ? (
          <ButtonLink variant="primary" size="lg" href={urls.task(next.id)}>
            Next question <ArrowRight />
          </ButtonLink>
        ) : (
          <ButtonLink size="lg" href={urls.inbox()}>
            Back to the inbox
          </ButtonLink>
        )}
        {task.runId !== undefined && (
          <ButtonLink size="lg" href={urls.run(task.runId)}>
            See the run
          </ButtonLink>
        )}
      </div>
    </div>
  )
}
