import * as HttpApiBuilder from "effect/http-api/HttpApiBuilder"
import { previewBulkResume } from "../../operator/bulk/bulkPreview.ts"
import { endWaitEarly, previewDecision, previewResume, previewWait } from "../../operator/commands/recovery.ts"
import { Api } from "../definition/index.ts"
import { asCaller } from "../http/Caller.ts"

export const recovery = HttpApiBuilder.group(Api, "recovery", (handlers) =>
  handlers.handleAll({
    previewResume: ({ params }) => asCaller((who) => previewResume(who, params.id)),
    previewWait: ({ params }) => asCaller((who) => previewWait(who, params.id, params.waitId)),
    retryNow: ({ params, payload }) => asCaller((who) => endWaitEarly(who, "retry_now", params, payload)),
    wakeNow: ({ params, payload }) => asCaller((who) => endWaitEarly(who, "wake_now", params, payload)),
    previewDecision: ({ params }) => asCaller((who) => previewDecision(who, params.id, params.key)),
    previewBulkResume: ({ payload }) => asCaller((who) => previewBulkResume(who, payload))
  })
)
