/** The routes about tasks. */
import * as HttpApiBuilder from "effect/http-api/HttpApiBuilder"
import { answerTask, forecastAnswer, listAssignees, reassignTask } from "../../operator/tasks/answers.ts"
import { countTasks, nextTask } from "../../operator/tasks/inbox.ts"
import { readTask, readTasks } from "../../operator/tasks/reading.ts"
import { Api } from "../definition/index.ts"
import { asCaller } from "../http/Caller.ts"

export const taskHandlers = HttpApiBuilder.group(Api, "tasks", (handlers) =>
  handlers.handleAll({
    list: ({ query }) => asCaller((who) => readTasks(who, query)),
    count: () => asCaller(countTasks),
    get: ({ params }) => asCaller((who) => readTask(who, params.id)),
    next: ({ params }) => asCaller((who) => nextTask(who, params.id)),
    forecast: ({ params, payload }) => asCaller((who) => forecastAnswer(who, params.id, payload.value)),
    answer: ({ params, payload }) => asCaller((who) => answerTask(who, params.id, payload)),
    reassign: ({ params, payload }) =>
      asCaller((who) => reassignTask(who, params.id, payload.assignees, payload.reason)),
    assignees: () => asCaller(listAssignees)
  })
)
