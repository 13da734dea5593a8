/** A page of runs that shows what has been found while the search goes on. */
import type { QueryFunctionContext } from "@tanstack/react-query"
import type { RunQuery } from "../../lib/api/client.ts"
import { api } from "./api.ts"

const pageSize = 50

type RunPage = Awaited<ReturnType<typeof api.listRuns>> & { readonly isPartial?: true }

/** Only a page that is not on screen yet begins with a quick search, so that a renewal never takes rows away. */
export const loadRunPage = async (
  query: RunQuery,
  { client, queryKey, signal }: QueryFunctionContext
): Promise<RunPage> => {
  if (client.getQueryData(queryKey) !== undefined) return api.listRuns(query, signal)
  const { limit = pageSize } = query
  const { items, nextCursor } = await api.listRuns({ ...query, limit, quick: true }, signal)
  if (items.length === limit || nextCursor === null) return { items, nextCursor }
  client.setQueryData<RunPage>(queryKey, { items, nextCursor: null, isPartial: true }, { updatedAt: 0 })
  const rest = await api.listRuns({ ...query, limit: limit - items.length, cursor: nextCursor }, signal)
  // A run that changed between the two requests can be in both.
  const unseen = rest.items.filter((run) => !items.some(({ id }) => id === run.id))
  return { items: [...items, ...unseen], nextCursor: rest.nextCursor }
}
