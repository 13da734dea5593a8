import type { Query, QueryClient, QueryKey } from "@tanstack/react-query"
import type { Change } from "../../lib/api/client.ts"
import { isStaleAfter, isSummary } from "./queries.ts"

/** Refetches what changes made stale, one batch at a time, so that a busy server neither floods nor starves a page. */
const makeLane = (client: QueryClient, holds: (key: QueryKey) => boolean, restMs: number) => {
  let pending: Array<Change> = []
  let busy = false

  const drain = async () => {
    busy = true
    while (pending.length > 0) {
      const changes = pending
      pending = []
      const predicate = ({ queryKey }: Query) =>
        holds(queryKey) && changes.some((change) => isStaleAfter(change, queryKey))
      // A first fetch that is under way may predate the change, and invalidating alone would keep it.
      await client.cancelQueries({ predicate })
      await client.invalidateQueries({ predicate })
      await new Promise((resolve) => setTimeout(resolve, restMs))
    }
    busy = false
  }

  return (change: Change) => {
    pending.push(change)
    if (!busy) void drain()
  }
}

/** Summaries have a slower lane of their own, so that they never hold up a list or a run. */
export const makeRefresher = (client: QueryClient) => {
  const lanes = [makeLane(client, (key) => !isSummary(key), 200), makeLane(client, isSummary, 1000)]
  return (change: Change) => lanes.forEach((lane) => lane(change))
}
