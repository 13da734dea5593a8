/** Everything that the console reads. A key's first part tells live updates what it depends on. */
import { keepPreviousData, type QueryKey, queryOptions } from "@tanstack/react-query"
import type { BulkResultQuery, Change, OverviewWindow, PlanRequest } from "../../lib/api/client.ts"
import type { RunFilter, RunQuery, TaskQuery } from "../../lib/api/client.ts"
import { access, answering } from "./accessQueries.ts"
import { api } from "./api.ts"
import { loadRunPage } from "./runPage.ts"

/** Read when shown, and then left as the person saw it. */
const once = { staleTime: Infinity, gcTime: 0 }

export const queries = {
  me: () => queryOptions({ queryKey: ["me"], queryFn: ({ signal }) => api.me(signal) }),
  dev: () => queryOptions({ queryKey: ["dev"], queryFn: ({ signal }) => api.getDevStatus(signal) }),
  flows: () => queryOptions({ queryKey: ["flows"], queryFn: ({ signal }) => api.listFlows(signal) }),
  /** The flows again, for a page that shows their health and so must follow the runs. */
  health: () => queryOptions({ queryKey: ["health"], queryFn: ({ signal }) => api.listFlows(signal) }),
  plan: (flow: string, request: PlanRequest) =>
    queryOptions({
      // As text, since a key's objects are copied in a way that loses a field named __proto__.
      queryKey: ["plan", flow, JSON.stringify(request)],
      queryFn: ({ signal }) => api.previewPlan(flow, request, signal),
      placeholderData: keepPreviousData,
      gcTime: 0
    }),
  overview: (window: OverviewWindow) =>
    queryOptions({
      queryKey: ["overview", window],
      queryFn: ({ signal }) => api.getOverview(window, signal),
      placeholderData: keepPreviousData,
      // A question becomes overdue, and the charts move on, with no event.
      refetchInterval: 30_000
    }),
  count: (filter: RunFilter) =>
    queryOptions({
      queryKey: ["count", filter],
      queryFn: ({ signal }) => api.countRuns(filter, signal),
      placeholderData: keepPreviousData
    }),
  countToConfirm: (filter: RunFilter) =>
    queryOptions({ queryKey: ["fixed", filter], queryFn: ({ signal }) => api.countRuns(filter, signal), ...once }),
  runToCopy: (id: string) =>
    queryOptions({ queryKey: ["fixed", id], queryFn: ({ signal }) => api.getRun(id, signal), ...once }),
  bulk: (id: string) =>
    queryOptions({
      queryKey: ["bulk", id],
      queryFn: ({ signal }) => api.getBulk(id, signal),
      // A refusal changes no run, and so sends no event.
      refetchInterval: ({ state }) => (state.data && state.data.finishedAt === undefined ? 400 : false)
    }),
  /** `progress` renews the results whenever the command has moved on. */
  bulkResults: (id: string, query: BulkResultQuery, progress: string) =>
    queryOptions({
      queryKey: ["fixed", id, query, progress],
      queryFn: ({ signal }) => api.listBulkResults(id, query, signal),
      placeholderData: keepPreviousData,
      gcTime: 0
    }),
  workers: () =>
    queryOptions({
      // Workers report on a clock of their own, so a run's change is no reason to ask again.
      queryKey: ["fixed", { workers: true }],
      queryFn: ({ signal }) => api.listWorkers(signal),
      refetchInterval: 3_000
    }),
  // Only a restore adds any, so a run's change is no reason to ask again.
  restoredItems: () =>
    queryOptions({
      queryKey: ["fixed", { restoredItems: true }],
      queryFn: ({ signal }) => api.listRestoredItems(signal),
      refetchInterval: 30_000
    }),
  views: () => queryOptions({ queryKey: ["views"], queryFn: ({ signal }) => api.listViews(signal) }),
  runs: (query: RunQuery) =>
    queryOptions({
      queryKey: ["runs", query],
      queryFn: (context) => loadRunPage(query, context),
      placeholderData: keepPreviousData
    }),
  run: (id: string) => queryOptions({ queryKey: ["run", id], queryFn: ({ signal }) => api.getRun(id, signal) }),
  tasks: (query: TaskQuery) =>
    queryOptions({ queryKey: ["tasks", query], queryFn: ({ signal }) => api.listTasks(query, signal) }),
  task: (id: string) => queryOptions({ queryKey: ["task", id], queryFn: ({ signal }) => api.getTask(id, signal) }),
  ...answering,
  ...access
}

const apartFromRuns = new Set<unknown>(["me", "dev", "flows", "plan"])

/** A run's page also shows its children, so any change renews it. Only its steps depend on the run alone. */
export const isStaleAfter = (change: Change, [kind, id]: QueryKey): boolean => {
  if (kind === "fixed") return false
  if (change.everything) return true
  return kind === "steps" ? change.runs.includes(id as string) : !apartFromRuns.has(kind)
}

const summaries = new Set<unknown>(["overview", "health", "count", "flows", "plan", "views", "forecast"])

/** Whether a query may lag a little on a busy server, because it costs much or seldom changes. */
export const isSummary = ([kind]: QueryKey): boolean => summaries.has(kind)
