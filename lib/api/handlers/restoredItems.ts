import * as HttpApiBuilder from "effect/http-api/HttpApiBuilder"
import { decideItems, listRestoredItems } from "../../operator/commands/restoredItems.ts"
import { Api } from "../definition/index.ts"
import { asCaller } from "../http/Caller.ts"

export const restoredItems = HttpApiBuilder.group(Api, "restoredItems", (handlers) =>
  handlers.handleAll({
    list: () => asCaller(listRestoredItems),
    release: ({ payload }) => asCaller((who) => decideItems(who, "release", payload)),
    drop: ({ payload }) => asCaller((who) => decideItems(who, "drop", payload))
  })
)
