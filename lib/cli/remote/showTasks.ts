import type { Task, TaskView } from "../../api/client.ts"
import { facts, jsonLines, section, timeOf } from "./output.ts"
import { gather, type Paging, printPage } from "./pages.ts"
import type { Act } from "./perform.ts"

interface Input extends Paging {
  readonly view: TaskView | undefined
  readonly run: string | undefined
  readonly search: string | undefined
}

const takes: Record<Task["kind"], string> = { confirm: "yes or no", select: "an option", ask: "text", json: "JSON" }

export const listTasks: Act<Input> = async (session, { view, run, search, ...paging }) => {
  const page = await gather(paging, (query) => session.client.listTasks({ view, run, q: search, ...query }))
  const isAnswered = view === "answered"
  const middleOf = ({ closed, kind, deadline }: Task) =>
    isAnswered ? [closed?.by, timeOf(closed?.at)] : [takes[kind], timeOf(deadline)]
  printPage(session, page, isAnswered ? "answered tasks" : "open tasks", () =>
    session.table(
      ["ID", "RUN", "NAME", ...(isAnswered ? ["BY", "ANSWERED"] : ["TAKES", "DUE"]), "QUESTION"],
      page.items.map((task) => [task.id, task.runId, task.name, ...middleOf(task), task.prompt])
    )
  )
}

export const showTask: Act<{ readonly id: string }> = async ({ client, print }, { id }) => {
  const task = await client.getTask(id)
  const json = (heading: string, value: unknown) => section(heading, value === undefined ? [] : jsonLines(value))
  print(task, () => [
    ...facts({
      Task: task.id,
      Name: task.name,
      Flow: task.flow,
      Run: task.runId,
      Takes: takes[task.kind],
      For: task.assignees.map(({ name }) => name).join(", "),
      Due: timeOf(task.deadline),
      Attempt: `${task.attempt} of ${task.maxAttempts}`,
      "Last answer": task.rejection,
      Status: task.closed?.message ?? task.whyNot?.message ?? "You may answer."
    }),
    ...section("Question", task.prompt.split(/\r?\n/)),
    ...section("Options", task.options ?? []),
    ...json("Context", task.context),
    ...json("Schema", task.schema),
    ...json("Answer", task.closed?.answer)
  ])
}
