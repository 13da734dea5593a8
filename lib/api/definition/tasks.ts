/** The questions that runs put to people. */
import * as HttpApiEndpoint from "effect/http-api/HttpApiEndpoint"
import * as HttpApiGroup from "effect/http-api/HttpApiGroup"
import * as Schema from "effect/Schema"
import { commandProblems, NextCursor, OptionalText, pageQuery, problems, Reason, Tier, Time } from "./common.ts"
import { UndoName } from "./undos.ts"

/** Why a task takes no answer any more. */
export const TaskClosure = Schema.Struct({
  reason: Schema.Literals(["answered", "timed_out", "run_cancelled", "run_ended", "withdrawn"]),
  /** The same, as a sentence. */
  message: Schema.String,
  at: Schema.optionalKey(Time),
  by: OptionalText,
  answer: Schema.optionalKey(Schema.Json),
  comment: OptionalText,
  /** True when the caller gave the answer. */
  byCaller: Schema.optionalKey(Schema.Boolean)
})
export type TaskClosure = typeof TaskClosure.Type

/** A person or a group that a task is assigned to. `problem` says why nobody can answer under this name. */
export const Assignee = Schema.Struct({
  name: Schema.String,
  kind: Schema.Literals(["person", "group"]),
  problem: OptionalText
})
export type Assignee = typeof Assignee.Type

/** Why the caller cannot answer a task. */
export const AnswerBar = Schema.Struct({
  code: Schema.Literals(["task_closed", "forbidden", "not_assigned", "own_run"]),
  message: Schema.String
})
export type AnswerBar = typeof AnswerBar.Type

/** One asking of a question. A question that is asked again is a new task. */
export const Task = Schema.Struct({
  id: Schema.String,
  /** Absent, as `node` is, for a caller who may not read runs. */
  runId: OptionalText,
  flow: Schema.String,
  /** Who started the run or, for a child, the run at its root. */
  startedBy: OptionalText,
  node: OptionalText,
  /** The round whose graph has that node. */
  round: Schema.optionalKey(Schema.Int),
  name: Schema.String,
  kind: Schema.Literals(["ask", "confirm", "select", "json"]),
  prompt: Schema.String,
  /** For a prompt that is a `Node.text`: its Markdown and the plain values in it, in turn. Together they spell it. */
  promptParts: Schema.optionalKey(Schema.Array(Schema.String)),
  /** Names the prompt and the context. Send it with the answer, which gets 409 if they have changed since. */
  revision: Schema.String,
  /** Present if the prompt or the context has changed since the question was asked. */
  changed: Schema.optionalKey(
    Schema.Struct({
      at: Time,
      /** True if the context has, which lists leave out. */
      context: Schema.Boolean,
      /** True if the caller had not been shown the change before this reply. */
      unread: Schema.Boolean,
      /** True if an answer of the caller's has been refused for it. */
      refused: Schema.Boolean
    })
  ),
  options: Schema.optionalKey(Schema.Array(Schema.String)),
  schema: Schema.optionalKey(Schema.Json),
  attempt: Schema.Int,
  maxAttempts: Schema.Int,
  /** Why the answer before this attempt was refused. */
  rejection: OptionalText,
  openedAt: Schema.optionalKey(Time),
  deadline: Schema.optionalKey(Time),
  /** What to show beside the question. Lists leave it out. */
  context: Schema.optionalKey(Schema.Json),
  /** With none, any operator or admin may answer. */
  assignees: Schema.Array(Assignee),
  reassigned: Schema.optionalKey(Schema.Struct({ by: Schema.String, at: Time, reason: OptionalText })),
  excludeStarter: Schema.Boolean,
  /** True when the task is open, and there is nobody who may answer it. */
  unanswerable: Schema.Boolean,
  mayAnswer: Schema.Boolean,
  whyNot: Schema.optionalKey(AnswerBar),
  mayReassign: Schema.Boolean,
  /** The task that asks this question again, once the flow has refused this one's answer. */
  askedAgainAs: OptionalText,
  /** Absent while the task is open. */
  closed: Schema.optionalKey(TaskClosure)
}).annotate({ identifier: "Task" })
export type Task = typeof Task.Type

/** `mine` is the open tasks that the caller may answer, and `all` those that the caller may see. */
export const TaskView = Schema.Literals(["mine", "all", "answered"])
export type TaskView = typeof TaskView.Type

/** Narrows the list of tasks. The view is `all` by default. */
export const TaskQuery = Schema.Struct({
  view: Schema.optionalKey(TaskView),
  q: Schema.optionalKey(Schema.String.check(Schema.isMaxLength(200))),
  run: OptionalText,
  ...pageQuery
})
export type TaskQuery = typeof TaskQuery.Type

/** One page of tasks: the nearest deadline first, or the latest answer first. `total` counts every page. */
export const TaskPage = Schema.Struct({ items: Schema.Array(Task), nextCursor: NextCursor, total: Schema.Int })
export type TaskPage = typeof TaskPage.Type

/** How many tasks are in each view of open ones. */
export const TaskCount = Schema.Struct({ mine: Schema.Int, all: Schema.Int })
export type TaskCount = typeof TaskCount.Type

/** A step that an answer leads to: at once, after some other wait, or depending on a result that is not in yet. */
export const ForeseenStep = Schema.Struct({
  kind: Schema.Literals(["action", "flow"]),
  name: Schema.String,
  /** The names of the steps of `Node.steps()` that it is in, outermost first. */
  stepNames: Schema.optionalKey(Schema.Array(Schema.String)),
  tier: Schema.optionalKey(Tier),
  when: Schema.Literals(["next", "later", "maybe"]),
  /** For a step of a loop: how many items make it, if more than one, or else that their number is not known yet. */
  times: Schema.optionalKey(Schema.Int),
  perItem: Schema.optionalKey(Schema.Boolean),
  /** The question is in an item of a loop, and other items of that loop make this step. */
  otherItem: Schema.optionalKey(Schema.Boolean),
  node: OptionalText,
  flow: OptionalText
})
export type ForeseenStep = typeof ForeseenStep.Type

/** What an answer would lead to if every step succeeds, or why that cannot be known. */
export const Forecast = Schema.Union([
  Schema.Struct({ known: Schema.Literal(false), reason: Schema.String }),
  Schema.Struct({
    known: Schema.Literal(true),
    steps: Schema.Array(ForeseenStep),
    /** The undos that follow those steps, if the run would then fail or is undoing. */
    undos: Schema.optionalKey(Schema.Array(UndoName)),
    ending: Schema.Literals(["completes", "fails", "open"]),
    /** Another run waits for this one. What that does once this one ends is among the steps, and not in the ending. */
    hasDependents: Schema.Boolean
  })
])
export type Forecast = typeof Forecast.Type

const params = { id: Schema.String }
const command = { params, error: commandProblems }

/** The routes about tasks. */
export const tasks = HttpApiGroup.make("tasks").add(
  HttpApiEndpoint.get("list", "/api/v1/tasks", { query: TaskQuery, success: TaskPage, error: problems() }),
  HttpApiEndpoint.get("count", "/api/v1/task-count", { success: TaskCount, error: problems() }),
  HttpApiEndpoint.get("get", "/api/v1/tasks/:id", { params, success: Task, error: problems(404) }),
  HttpApiEndpoint.get("next", "/api/v1/tasks/:id/next", {
    params,
    success: Schema.Struct({ task: Schema.optionalKey(Task), remaining: Schema.Int }),
    error: problems()
  }),
  HttpApiEndpoint.post("forecast", "/api/v1/tasks/:id/forecast", {
    ...command,
    payload: Schema.Struct({ value: Schema.Json }),
    success: Forecast
  }),
  HttpApiEndpoint.post("answer", "/api/v1/tasks/:id/answer", {
    ...command,
    payload: Schema.Struct({ value: Schema.Json, comment: Reason, revision: OptionalText }),
    success: Task
  }),
  HttpApiEndpoint.post("reassign", "/api/v1/tasks/:id/reassign", {
    ...command,
    payload: Schema.Struct({ assignees: Schema.Array(Schema.String).check(Schema.isMaxLength(100)), reason: Reason }),
    success: Task
  }),
  HttpApiEndpoint.get("assignees", "/api/v1/assignees", {
    success: Schema.Struct({ items: Schema.Array(Assignee) }),
    error: problems()
  })
)
