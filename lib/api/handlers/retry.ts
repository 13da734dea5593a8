/** The routes about retrying a run from a step. */
import * as HttpApiBuilder from "effect/http-api/HttpApiBuilder"
import { previewRetry, retryRun } from "../../operator/commands/retry.ts"
import { Api } from "../definition/index.ts"
import { asCaller } from "../http/Caller.ts"

export const retryHandlers = HttpApiBuilder.group(Api, "retry", (handlers) =>
  handlers.handleAll({
    preview: ({ params, query }) => asCaller((who) => previewRetry(who, params.id, query)),
    start: ({ params, payload }) => asCaller((who) => retryRun(who, params.id, payload))
  })
)
