/** The questions that runs put to people. */
import * as HttpApiEndpoint from "effect/http-api/HttpApiEndpoint"
import * as HttpApiGroup from "effect/http-api/HttpApiGroup"
import * as Schema from "effect/Schema"
import { commandProblems, NextCursor, OptionalText, pageQuery, problems, Time } from "./common.ts"

/** Why a task takes no answer any more. */
export const TaskClosure = Schema.Struct({
  reason: Schema.Literals(["answered", "timed_out", "run_cancelled", "run_ended", "withdrawn"]),
  /** The same, as a sentence. */
  message: Schema.String,
  at: Schema.optionalKey(Time),
  by: OptionalText,
  answer: Schema.optionalKey(Schema.Json)
})
export type TaskClosure = typeof TaskClosure.Type

/** One asking of a question. A question that is asked again is a new task. */
export const Task = Schema.Struct({
  id: Schema.String,
  runId: Schema.String,
  flow: Schema.String,
  startedBy: OptionalText,
  node: OptionalText,
  name: Schema.String,
  kind: Schema.Literals(["ask", "confirm", "select", "json"]),
  prompt: Schema.String,
  options: Schema.optionalKey(Schema.Array(Schema.String)),
  schema: Schema.optionalKey(Schema.Json),
  attempt: Schema.Int,
  maxAttempts: Schema.Int,
  /** Why the answer before this attempt was refused. */
  rejection: OptionalText,
  openedAt: Schema.optionalKey(Time),
  deadline: Schema.optionalKey(Time),
  /** Absent while the task is open. */
  closed: Schema.optionalKey(TaskClosure)
}).annotate({ identifier: "Task" })
export type Task = typeof Task.Type

/** Narrows the list of open tasks. */
export const TaskQuery = Schema.Struct({ run: OptionalText, ...pageQuery })
export type TaskQuery = typeof TaskQuery.Type

/** One page of open tasks, oldest first. `total` counts every page. */
export const TaskPage = Schema.Struct({ items: Schema.Array(Task), nextCursor: NextCursor, total: Schema.Int })
export type TaskPage = typeof TaskPage.Type

const params = { id: Schema.String }

/** The routes about tasks. */
export const tasks = HttpApiGroup.make("tasks").add(
  HttpApiEndpoint.get("list", "/api/v1/tasks", { query: TaskQuery, success: TaskPage, error: problems() }),
  HttpApiEndpoint.get("get", "/api/v1/tasks/:id", { params, success: Task, error: problems(404) }),
  HttpApiEndpoint.post("answer", "/api/v1/tasks/:id/answer", {
    params,
    payload: Schema.Struct({ value: Schema.Json }),
    success: Task,
    error: commandProblems
  })
)
