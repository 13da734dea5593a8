/** Everything that the console reads. A key's first part tells live updates what it depends on. */
import { keepPreviousData, type QueryKey, queryOptions } from "@tanstack/react-query"
import type { Change, RunQuery, TaskQuery } from "../../lib/api/client.ts"
import { api } from "./api.ts"

export const queries = {
  me: () => queryOptions({ queryKey: ["me"], queryFn: ({ signal }) => api.me(signal) }),
  flows: () => queryOptions({ queryKey: ["flows"], queryFn: ({ signal }) => api.listFlows(signal) }),
  views: () => queryOptions({ queryKey: ["views"], queryFn: ({ signal }) => api.listViews(signal) }),
  runs: (query: RunQuery) =>
    queryOptions({
      queryKey: ["runs", query],
      queryFn: ({ signal }) => api.listRuns(query, signal),
      placeholderData: keepPreviousData
    }),
  run: (id: string) => queryOptions({ queryKey: ["run", id], queryFn: ({ signal }) => api.getRun(id, signal) }),
  tasks: (query: TaskQuery) =>
    queryOptions({ queryKey: ["tasks", query], queryFn: ({ signal }) => api.listTasks(query, signal) }),
  task: (id: string) => queryOptions({ queryKey: ["task", id], queryFn: ({ signal }) => api.getTask(id, signal) })
}

/** A run's page also shows its children, so any change renews it. Only its steps depend on the run alone. */
export const isStaleAfter = (change: Change, [kind, id]: QueryKey): boolean => {
  if (kind === "fixed") return false
  if (change.everything) return true
  return kind === "steps" ? change.runs.includes(id as string) : kind !== "me" && kind !== "flows"
}
