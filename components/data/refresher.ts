import type { Query, QueryClient } from "@tanstack/react-query"
import type { Change } from "../../lib/api/client.ts"
import { isStaleAfter } from "./queries.ts"

const restMs = 200

/** Refetches what changes made stale, one batch at a time, so that a busy server neither floods nor starves a page. */
export const makeRefresher = (client: QueryClient) => {
  let pending: Array<Change> = []
  let busy = false

  const drain = async () => {
    busy = true
    while (pending.length > 0) {
      const changes = pending
      pending = []
      const predicate = (query: Query) => changes.some((change) => isStaleAfter(change, query.queryKey))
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
