import Link from "next/link"
import type { Task } from "../../lib/api/client.ts"
import { itemsAround, stepPathOf } from "../../lib/plan/stepNames.ts"
import { sentence } from "../text/words.ts"
import { Fact, Facts } from "../ui/Facts.tsx"
import { Moment } from "../ui/Time.tsx"
import { urls } from "../urls.ts"
import { Assignees } from "./Assignees.tsx"

export function TaskFacts({ task }: { task: Task }) {
  return (
    <div className="px-4 md:px-5">
      <Facts>
        <Fact label="Assigned to">
          <Assignees task={task} />
        </Fact>
        {task.openedAt !== undefined && (
          <Fact label="Asked">
            <Moment at={task.openedAt} />
          </Fact>
        )}
        <Fact label="Deadline">{task.deadline === undefined ? "None" : <Moment at={task.deadline} />}</Fact>
        <Fact label="Attempt">
          {task.attempt} of {task.maxAttempts}
        </Fact>
        {task.runId !== undefined && itemsAround(task.node).length > 0 && (
          <Fact label="Item">
            <Link href={urls.run(task.runId, { node: task.node, round: task.round })} className="link">
              {sentence(stepPathOf(task.node)!)}
            </Link>
          </Fact>
        )}
        {task.runId !== undefined && (
          <Fact label="Run">
            <Link href={urls.run(task.runId)} className="link font-mono text-xs">
              {task.runId}
            </Link>
          </Fact>
        )}
      </Facts>
    </div>
  )
}
