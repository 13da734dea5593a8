/** The routes about who has access, what they did, what they were sent, and who drives the runs. */
import * as Effect from "effect/Effect"
import * as HttpApiBuilder from "effect/http-api/HttpApiBuilder"
import { type AuditEntry, exportAudit, listAudit } from "../../operator/access/audit.ts"
import { listChannels, listDeliveries, retryDelivery } from "../../operator/monitoring/notifications.ts"
import { changeMembers, createGroup, listGroups, removeGroup } from "../../operator/people/groups.ts"
import { invitePerson, listPeople, removePerson, renewLink, setRole } from "../../operator/people/people.ts"
import { createToken, listTokens, revokeToken } from "../../operator/people/tokens.ts"
import { listWorkers } from "../../operator/monitoring/workers.ts"
import { Api } from "../definition/index.ts"
import { asCaller } from "../http/Caller.ts"
import { download, json, time } from "../http/download.ts"
import { restoredItems } from "./restoredItems.ts"

const people = HttpApiBuilder.group(Api, "people", (handlers) =>
  handlers.handleAll({
    list: () => asCaller(listPeople),
    invite: ({ payload }) => asCaller((who) => invitePerson(who, payload)),
    renewLink: ({ params, payload }) => asCaller((who) => renewLink(who, params.id, payload.reason)),
    setRole: ({ params, payload }) => asCaller((who) => setRole(who, params.id, payload.role, payload.reason)),
    remove: ({ params, payload }) => asCaller((who) => removePerson(who, params.id, payload.reason)),
    groups: () => asCaller(listGroups),
    createGroup: ({ payload }) => asCaller((who) => createGroup(who, payload)),
    changeMembers: ({ params, payload }) => asCaller((who) => changeMembers(who, params.id, payload)),
    removeGroup: ({ params, payload }) => asCaller((who) => removeGroup(who, params.id, payload.reason)),
    tokens: () => asCaller(listTokens),
    createToken: ({ payload }) => asCaller((who) => createToken(who, payload)),
    revokeToken: ({ params, payload }) => asCaller((who) => revokeToken(who, params.id, payload.reason))
  })
)

const auditFile = download<AuditEntry>("audit", {
  id: (entry) => Number(entry.id),
  at: (entry) => time(entry.at),
  actor: (entry) => entry.actor,
  action: (entry) => entry.action,
  runId: (entry) => entry.runId,
  reason: (entry) => entry.reason,
  detail: (entry) => json(entry.detail)
})

const audit = HttpApiBuilder.group(Api, "audit", (handlers) =>
  handlers.handleAll({
    list: ({ query }) => asCaller((who) => listAudit(who, query)),
    export: ({ query }) => asCaller((who) => Effect.map(exportAudit(who, query), (all) => auditFile(all, query.format)))
  })
)

const notifications = HttpApiBuilder.group(Api, "notifications", (handlers) =>
  handlers.handleAll({
    channels: () => asCaller(listChannels),
    deliveries: ({ query }) => asCaller((who) => listDeliveries(who, query)),
    retry: ({ params, payload }) => asCaller((who) => retryDelivery(who, params.id, payload.reason))
  })
)

const workers = HttpApiBuilder.group(Api, "workers", (handlers) =>
  handlers.handleAll({ list: () => asCaller(listWorkers) })
)

export const oversightHandlers = [people, audit, notifications, workers, restoredItems] as const
