import Link from "next/link"
import type { Task } from "../../lib/api/client.ts"
import { Fact, Facts } from "../ui/Facts.tsx"
import { Moment } from "../ui/Time.tsx"
import { urls } from "../urls.ts"

export function TaskFacts({ task }: { task: Task }) {
  return (
    <div className="px-4 md:px-5">
      <Facts>
        {task.runId && (
          <Fact label="Run">
            <Link href={urls.run(task.runId)} className="link">
              {task.flow} <span className="font-mono text-xs">{task.runId}</span>
            </Link>
          </Fact>
        )}
        {task.startedBy && <Fact label="Started by">{task.startedBy}</Fact>}
        {task.openedAt !== undefined && (
          <Fact label="Asked">
            <Moment at={task.openedAt} />
          </Fact>
        )}
        {task.deadline !== undefined && (
          <Fact label="Deadline">
            <Moment at={task.deadline} />
          </Fact>
        )}
        {task.attempt > 1 && (
          <Fact label="Attempt">
            {task.attempt} of {task.maxAttempts}
          </Fact>
        )}
      </Facts>
    </div>
  )
}
