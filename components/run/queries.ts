/** What a run's page reads. Live updates renew only brief replies. Large values are fetched once. */
import { keepPreviousData, queryOptions } from "@tanstack/react-query"
import type { HistoryQuery, LoopItemQuery, TimelineQuery } from "../../lib/api/client.ts"
import { api } from "../data/api.ts"

/** For a key that names one unchanging answer, which may be large. */
const fixed = { staleTime: "static", structuralSharing: false, gcTime: 30_000 } as const

export const runQueries = {
  brief: (id: string) =>
    queryOptions({ queryKey: ["run", id, "brief"], queryFn: ({ signal }) => api.getRunBrief(id, signal) }),
  values: (id: string, ended: boolean) =>
    queryOptions({
      queryKey: ["fixed", id, "values", ended],
      queryFn: ({ signal }) => api.getRunValues(id, signal),
      ...fixed
    }),
  graph: (id: string, round: number, item?: string) =>
    queryOptions({
      queryKey: ["steps", id, "graph", round, item],
      queryFn: ({ signal }) => api.loadGraph(id, { round, item }, signal),
      // The drawing stays while another item of the same round is fetched.
      placeholderData: (before, query) => (query?.queryKey[1] === id && before?.round === round ? before : undefined)
    }),
  items: (id: string, query: LoopItemQuery) =>
    queryOptions({
      queryKey: ["steps", id, "items", query],
      queryFn: ({ signal }) => api.listItems(id, query, signal),
      placeholderData: keepPreviousData
    }),
  node: (id: string, round: number, node: string) =>
    queryOptions({
      queryKey: ["steps", id, "node", round, node],
      queryFn: ({ signal }) => api.getNode(id, { node, round, brief: true }, signal)
    }),
  /** A node with all its values. `progress` differs whenever they may. */
  wholeNode: (id: string, round: number, node: string, progress: string) =>
    queryOptions({
      queryKey: ["fixed", id, "node", round, node, progress],
      queryFn: ({ signal }) => api.getNode(id, { node, round }, signal),
      ...fixed
    }),
  undos: (id: string) =>
    queryOptions({ queryKey: ["steps", id, "undos"], queryFn: ({ signal }) => api.listUndos(id, signal) }),
  history: (id: string, query: HistoryQuery) =>
    queryOptions({
      queryKey: ["steps", id, "history", query],
      queryFn: ({ signal }) => api.getHistory(id, query, signal),
      placeholderData: keepPreviousData
    }),
  timeline: (id: string, query: TimelineQuery) =>
    queryOptions({
      queryKey: ["steps", id, "timeline", query],
      queryFn: ({ signal }) => api.getTimeline(id, query, signal),
      placeholderData: keepPreviousData
    })
}
