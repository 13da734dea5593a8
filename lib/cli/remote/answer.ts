import type { Client, Json, Run, Task } from "../../api/client.ts"
import { misuse, Stop } from "./exit.ts"
import { type Given, parseGiven, readGiven } from "./input.ts"
import type { Act } from "./perform.ts"
import { statusLine } from "./words.ts"

type Input = Readonly<Record<"first" | "second" | "run" | "name" | "file" | "comment", string | undefined>>

/** A run that was started a moment ago may be on its way to the question. */
const arrivalSeconds = 10

const fold = (text: string) => text.trim().normalize().toLowerCase()

const valueFor = ({ kind, options = [] }: Task, given: Given): Json => {
  const { text } = given
  if (kind === "json") return parseGiven(given)
  if (kind === "ask") return text
  if (kind === "confirm") {
    if (/^(y|yes|true|n|no|false)$/.test(fold(text))) return /^[yt]/.test(fold(text))
    throw misuse("This question takes yes or no.")
  }
  const fitting = options.includes(text) ? [text] : options.filter((option) => fold(option) === fold(text))
  if (fitting.length === 1) return fitting[0]!
  throw misuse(`This question takes one of: ${options.map((option) => JSON.stringify(option)).join(", ")}.`)
}

/** Gives the run too, as it was last seen, if it had to be followed. */
const openTasksOf = async (client: Client, id: string, name: string | undefined) => {
  const signal = AbortSignal.timeout(arrivalSeconds * 1000)
  const list = async () =>
    (await client.listTasks({ run: id, limit: 1_000 })).items.filter((task) => name === undefined || task.name === name)
  let tasks = await list()
  let run: Run | undefined
  // An approver may list tasks, but not follow a run.
  if (tasks.length > 0 || (await client.me()).role === "approver") return { tasks, run }
  try {
    for await (run of client.watchRun(id, { signal })) {
      tasks = await list()
      if (tasks.length > 0 || (run.status !== "pending" && run.status !== "running")) break
    }
  } catch (error) {
    if (error !== signal.reason) throw error
  }
  return { tasks, run }
}

const onlyTaskOf = async (client: Client, id: string, name: string | undefined) => {
  const { tasks, run } = await openTasksOf(client, id, name)
  const [task, ...others] = tasks
  if (task === undefined) {
    const named = name === undefined ? "" : ` named "${name}"`
    const standing = run ? ` It is ${statusLine(run)}` : ""
    throw new Stop("refused", "task_not_found", `The run has no open question${named}.${standing}`)
  }
  if (others.length === 0) return task
  const names = tasks.slice(0, 20).map((each) => `${each.id} (${each.name})`)
  throw misuse(`The run has several open questions. Give a task's id, or --name: ${names.join(", ")}.`)
}

const changedQuestion = ({ id, prompt, context }: Task) => {
  const asked = [prompt, ...(context === undefined ? [] : [JSON.stringify(context, null, 2)])].join("\n\n")
  const message = `Task ${id} has changed, so your answer was not recorded. Read it and answer again. It now asks:\n\n${asked}`
  return new Stop("refused", "question_changed", message)
}

export const answerTask: Act<Input> = async ({ client, print, stdin }, { first, second, run, name, file, comment }) => {
  if (run === undefined && !first) throw misuse(`Give a task's id, or --run. "signalbox tasks list" shows them.`)
  if (run !== undefined && second !== undefined) {
    throw misuse("With --run, give only the answer. Put one of several words in quotes.")
  }
  const read = await readGiven("The answer", { inline: run === undefined ? second : first, file }, stdin)
  if (read === undefined) throw misuse("Give the answer, or --file.")
  // A file's line ends are its editor's, and so is the last of them.
  const given = file === undefined ? read : { ...read, text: read.text.replaceAll("\r\n", "\n").replace(/\n$/, "") }

  const listed = run === undefined ? undefined : await onlyTaskOf(client, run, name)
  const task = await client.getTask(listed?.id ?? first!)
  if (name !== undefined && task.name !== name) {
    throw new Stop("refused", "other_task", `Task ${task.id} is named "${task.name}", not "${name}".`)
  }
  if (task.whyNot) throw new Stop("refused", task.whyNot.code, task.closed?.message ?? task.whyNot.message)
  // The answer was typed before this command read the question.
  if (task.changed?.unread || listed?.changed?.unread) throw changedQuestion(task)
  const answered = await client.answer(task.id, valueFor(task, given), comment, task.revision)
  print(answered, () => [`Answered task ${task.id} (${task.name}).`])
}
