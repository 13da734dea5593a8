/** Showing tasks to a caller. Whoever has been shown a reworded question may answer it without naming its revision. */
import * as Effect from "effect/Effect"
import type { Principal } from "../../auth/Principal.ts"
import { Questions } from "../../engine/commands/Questions.ts"
import { authorise } from "../access/permissions.ts"
import { rowNumber } from "../paging.ts"
import { getTask, listTasks, type TaskSearch } from "./inbox.ts"

const noteRead = ({ name }: Principal, task: { readonly id: string; readonly revision: string }) =>
  Questions.use((questions) => questions.noteRead(Number(task.id), name, task.revision))

/** A task as the loaded code would ask it. That may be for other people, so it is settled before who may see it. */
export const currentTask = Effect.fnUntraced(function* (principal: Principal, id: string) {
  yield* authorise(principal, "read tasks")
  const waitId = rowNumber(id)
  if (waitId !== undefined) yield* Questions.use((questions) => questions.refreshQuestion(waitId))
  return yield* getTask(principal, id)
})

export const readTask = Effect.fnUntraced(function* (principal: Principal, id: string) {
  const task = yield* currentTask(principal, id)
  if (task.changed?.unread && task.mayAnswer) yield* noteRead(principal, task)
  return task
})

/** A page is often fetched with nobody reading it. It counts only after a refusal, and if it shows all that has changed. */
export const readTasks = Effect.fnUntraced(function* (principal: Principal, request: TaskSearch) {
  const page = yield* listTasks(principal, request)
  for (const task of page.items) {
    if (task.changed?.unread && task.changed.refused && !task.changed.context) yield* noteRead(principal, task)
  }
  return page
})
