/** The routes about adopting a changed plan. */
import * as HttpApiBuilder from "effect/http-api/HttpApiBuilder"
import { adoptMany, adoptPlan, findAlike, previewAdoption } from "../../operator/commands/adoption.ts"
import { Api } from "../definition/index.ts"
import { asCaller } from "../http/Caller.ts"

export const adoptionHandlers = HttpApiBuilder.group(Api, "adoption", (handlers) =>
  handlers.handleAll({
    preview: ({ params }) => asCaller((who) => previewAdoption(who, params.id)),
    previewChoices: ({ params, payload }) => asCaller((who) => previewAdoption(who, params.id, payload.choices)),
    alike: ({ params, payload }) => asCaller((who) => findAlike(who, params.id, payload)),
    adopt: ({ params, payload }) => asCaller((who) => adoptPlan(who, params.id, payload)),
    adoptMany: ({ payload }) => asCaller((who) => adoptMany(who, payload))
  })
)
