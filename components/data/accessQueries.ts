/** The queries about questions and about who may do what. They are part of `queries`. */
import { keepPreviousData, queryOptions } from "@tanstack/react-query"
import type { AuditQuery, Json } from "../../lib/api/client.ts"
import { api } from "./api.ts"

export const answering = {
  taskCount: () => queryOptions({ queryKey: ["taskCount"], queryFn: ({ signal }) => api.countTasks(signal) }),
  nextTask: (id: string) =>
    queryOptions({ queryKey: ["nextTask", id], queryFn: ({ signal }) => api.nextTask(id, signal), gcTime: 0 }),
  /** `answer` is JSON text. */
  forecast: (id: string, answer: string) =>
    queryOptions({
      queryKey: ["forecast", id, answer],
      queryFn: ({ signal }) => api.forecast(id, JSON.parse(answer) as Json, signal),
      gcTime: 0
    }),
  assignees: () => queryOptions({ queryKey: ["assignees"], queryFn: ({ signal }) => api.listAssignees(signal) })
}

export const access = {
  signInOptions: () =>
    queryOptions({ queryKey: ["signInOptions"], queryFn: ({ signal }) => api.signInOptions(signal) }),
  invitation: (token: string) =>
    queryOptions({ queryKey: ["invitation", token], queryFn: ({ signal }) => api.getInvitation(token, signal) }),
  people: () => queryOptions({ queryKey: ["people"], queryFn: ({ signal }) => api.listPeople(signal) }),
  groups: () => queryOptions({ queryKey: ["groups"], queryFn: ({ signal }) => api.listGroups(signal) }),
  tokens: () => queryOptions({ queryKey: ["tokens"], queryFn: ({ signal }) => api.listTokens(signal) }),
  audit: (query: AuditQuery) =>
    queryOptions({
      queryKey: ["audit", query],
      queryFn: ({ signal }) => api.listAudit(query, signal),
      placeholderData: keepPreviousData
    }),
  channels: () => queryOptions({ queryKey: ["channels"], queryFn: ({ signal }) => api.listChannels(signal) }),
  deliveries: (cursor: string | undefined) =>
    queryOptions({
      queryKey: ["deliveries", cursor],
      queryFn: ({ signal }) => api.listDeliveries({ cursor }, signal),
      placeholderData: keepPreviousData
    })
}
