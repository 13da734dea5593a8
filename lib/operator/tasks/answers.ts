/** Answering a task, looking ahead to what an answer does, and giving a task to others. */
import * as Effect from "effect/Effect"
import * as Struct from "effect/Struct"
import type { Principal } from "../../auth/Principal.ts"
import { Previews } from "../../engine/analysis/Previews.ts"
import { Questions } from "../../engine/commands/Questions.ts"
import { Refusal } from "../../engine/values/refusals.ts"
import { validate } from "../../flow/human/validate.ts"
import { fold } from "../../store/access/names.ts"
import type { Transaction } from "../../store/database/Database.ts"
import type { Json, WaitDetail } from "../../store/entries.ts"
import { atomically } from "../../store/queries/query.ts"
import { findQuestion } from "../../store/queries/tasks.ts"
import { authorise, Forbidden, may, reauthorise } from "../access/permissions.ts"
import { present } from "../present.ts"
import { by } from "../commands/commands.ts"
import { readDirectory } from "./directory.ts"
import { getTask } from "./inbox.ts"
import { currentTask } from "./reading.ts"
import { barTo } from "./routing.ts"

const requireOpen = Effect.fnUntraced(function* (principal: Principal, id: string) {
  const task = yield* currentTask(principal, id)
  return task.closed
    ? yield* new Refusal({ kind: "conflict", code: "task_closed", message: task.closed.message })
    : task
})

export const requireFit = (value: Json, question: Parameters<typeof validate>[1]) => {
  const message = validate(value, question)
  return message === undefined
    ? Effect.void
    : Effect.fail(new Refusal({ kind: "invalid", code: "invalid_answer", message }))
}

/** A program that knows a password in the question may answer with it in place of its mask. */
const requireFitForTask = (value: Json, task: Parameters<typeof validate>[1] & { readonly id: string }) =>
  Effect.catch(requireFit(value, task), (refusal) =>
    Effect.flatMap(
      atomically((tx) => findQuestion(tx, Number(task.id))),
      (record) => {
        const { question } = JSON.parse(record?.wait.detail ?? "{}") as WaitDetail
        return question && validate(value, question) === undefined ? Effect.void : Effect.fail(refusal)
      }
    )
  )

/** Succeeds only if this answer is the one recorded. One that does not fit the question spends no attempt. */
export const answerTask = Effect.fnUntraced(function* (
  principal: Principal,
  id: string,
  { value, comment, revision }: { readonly value: Json; readonly comment?: string; readonly revision?: string }
) {
  yield* authorise(principal, "answer tasks")
  const task = yield* requireOpen(principal, id)
  if (task.whyNot) return yield* new Forbidden(task.whyNot)
  yield* requireFitForTask(value, task)

  const check = async (tx: Transaction) => {
    const current = await reauthorise(tx, principal, "answer tasks")
    if (current instanceof Forbidden) return current
    const record = await findQuestion(tx, Number(id))
    const bar = record && barTo(current, record.routing)
    return bar && new Forbidden(bar)
  }
  yield* Questions.use((questions) =>
    questions.answer(Number(id), value, { ...by(principal, comment), revision }, check)
  ).pipe(
    // Someone who loses a race is told who won.
    Effect.tapError(({ code }) => (code === "task_closed" ? requireOpen(principal, id) : Effect.void))
  )
  return yield* getTask(principal, id)
})

/** What this answer would lead to. Someone who may not read runs gets the names of steps, and not their places. */
export const forecastAnswer = Effect.fnUntraced(function* (principal: Principal, id: string, value: Json) {
  yield* requireFit(value, yield* requireOpen(principal, id))
  const forecast = yield* (yield* Previews).foresee(Number(id), value)
  if (forecast._tag === "Unknown") return { known: false as const, reason: forecast.reason }
  const { ending, hasDependents } = forecast
  const undos = forecast.undos?.map((undo) => present(undo))
  const steps = forecast.steps.map((step) => (may(principal, "read runs") ? step : Struct.omit(step, ["node"])))
  return { known: true as const, steps, ending, hasDependents, ...present({ undos }) }
})

/** Each name must be one under which somebody can answer. With none, the task goes to any operator. */
export const reassignTask = Effect.fnUntraced(function* (
  principal: Principal,
  id: string,
  names: ReadonlyArray<string>,
  reason?: string
) {
  yield* authorise(principal, "reassign tasks")
  yield* requireOpen(principal, id)
  const assignees = [...new Map(names.map((name) => [fold(name), name.trim()])).values()]

  const check = async (tx: Transaction) => {
    const current = await reauthorise(tx, principal, "reassign tasks")
    if (current instanceof Forbidden) return current
    const excluded = (await findQuestion(tx, Number(id)))?.routing.excluded ?? null
    const directory = await readDirectory(tx)
    const misfit = assignees.map((name) => directory.describe(name, excluded)).find(({ problem }) => problem)
    if (misfit === undefined) return undefined
    const message = `The task cannot go to ${JSON.stringify(misfit.name.slice(0, 254))}. ${misfit.problem}`
    return new Refusal({ kind: "invalid", code: "invalid_assignee", message })
  }
  yield* Questions.use((questions) => questions.reassign(Number(id), assignees, by(principal, reason), check))
  return yield* getTask(principal, id)
})

export const listAssignees = Effect.fnUntraced(function* (principal: Principal) {
  yield* authorise(principal, "reassign tasks")
  const directory = yield* atomically(readDirectory)
  return { items: directory.names.map((name) => directory.describe(name, null)) }
})
