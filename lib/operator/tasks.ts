/** The questions that runs put to people, and their answers. */
import * as Effect from "effect/Effect"
import type { Principal } from "../auth/Principal.ts"
import { Control, Refusal } from "../engine/Control.ts"
import { validate } from "../flow/human/validate.ts"
import { hasEnded, type Json } from "../store/entries.ts"
import { findRun, type RunRow, type WaitRow } from "../store/queries/runs.ts"
import { findOpenQuestions, findWait } from "../store/queries/tasks.ts"
import { authorise } from "./access.ts"
import { cursorAt, type PageRequest, readPage, rowNumber } from "./paging.ts"
import { present } from "./present.ts"
import { readWaitDetail } from "./stored.ts"
import { showExit } from "./values.ts"

const closureOf = (wait: WaitRow, run: RunRow) => {
  const at = wait.settledAt
  if (wait.state === "done") {
    // An answer is plain JSON, so it has no masks.
    const { result, errorKind } = showExit({ text: wait.exit, data: "{}" })
    if (errorKind) return present({ reason: "timed_out", message: "The time to answer this question ran out.", at })
    const by = wait.settledBy
    const message = by === null ? "This question has been answered." : `${by} has answered this question.`
    return { ...present({ reason: "answered", message, at, by }), ...(result === undefined ? {} : { answer: result }) }
  }
  if (run.status === "cancelled" || run.cancelRequestedAt !== null) {
    const message = "The run was cancelled, so this question needs no answer."
    return present({ reason: "run_cancelled", message, at: at ?? run.cancelRequestedAt })
  }
  if (hasEnded(run.status)) {
    return present({ reason: "run_ended", message: `The run has ${run.status}, so this question needs no answer.`, at })
  }
  if (wait.state === "open") return undefined
  return present({ reason: "withdrawn", message: "The run went on without an answer to this question.", at })
}

const showTask = (wait: WaitRow, run: RunRow | undefined) => {
  const { question, node } = readWaitDetail(wait.detail) ?? {}
  if (question === undefined || run === undefined) return undefined
  const { name, kind, prompt, options, schema, attempt, maxAttempts, rejection } = question
  return present({
    id: String(wait.id),
    runId: run.id,
    flow: run.flow,
    startedBy: run.startedBy,
    node,
    name,
    kind,
    prompt,
    options,
    schema,
    attempt,
    maxAttempts,
    rejection,
    openedAt: wait.openedAt,
    deadline: wait.wakeAt,
    closed: closureOf(wait, run)
  })
}

/** One page of open tasks, oldest first. */
export const listTasks = Effect.fnUntraced(function* (principal: Principal, search: PageRequest & { run?: string }) {
  yield* authorise(principal, "read tasks")
  const { limit, from } = yield* readPage(search)
  const only = search.run ? yield* findRun(search.run) : undefined
  if (search.run && only === undefined) return { items: [], nextCursor: null, total: 0 }
  const { waits, runs, next, total } = yield* findOpenQuestions(only?.no, limit, from)
  const items = waits.flatMap((wait) => showTask(wait, runs.get(wait.runNo)) ?? []).filter((task) => !task.closed)
  return { items, nextCursor: cursorAt(next), total: total - (waits.length - items.length) }
})

/** A task, open or not. */
export const getTask = Effect.fnUntraced(function* (principal: Principal, id: string) {
  yield* authorise(principal, "read tasks")
  const waitId = rowNumber(id)
  const found = waitId === undefined ? undefined : yield* findWait(waitId)
  const task = found && showTask(found.wait, found.run)
  if (task) return task
  const message = `No task has the id ${JSON.stringify(id)}.`
  return yield* new Refusal({ kind: "not_found", code: "task_not_found", message })
})

/** Succeeds only if this answer is the one recorded. One that does not fit the question spends no attempt. */
export const answerTask = Effect.fnUntraced(function* (principal: Principal, id: string, value: Json) {
  yield* authorise(principal, "answer tasks")
  const task = yield* getTask(principal, id)
  if (task.closed) return yield* new Refusal({ kind: "conflict", code: "task_closed", message: task.closed.message })
  const misfit = validate(value, task)
  if (misfit !== undefined) return yield* new Refusal({ kind: "invalid", code: "invalid_answer", message: misfit })
  yield* Control.use((control) => control.answer(Number(id), value, { actor: principal.name }))
  return yield* getTask(principal, id)
})
