/** What the adoption page reads. It stays as the person saw it, since their command is tied to just that. */
import { keepPreviousData, queryOptions } from "@tanstack/react-query"
import type { AdoptionChoices, AlikePage } from "../../lib/api/client.ts"
import { api } from "../data/api.ts"

const asSeen = { staleTime: Infinity, gcTime: 0, retry: false } as const

export const previewQuery = (id: string, choices: AdoptionChoices) =>
  queryOptions({
    queryKey: ["fixed", id, "adoption", choices],
    queryFn: ({ signal }) => api.previewAdoption(id, choices, signal),
    placeholderData: keepPreviousData,
    ...asSeen
  })

/** The other runs with this difference. */
export const alikeQuery = (id: string, difference: string, choices: AdoptionChoices) =>
  queryOptions({
    queryKey: ["fixed", id, "alike", difference, choices],
    queryFn: async ({ signal }) => {
      const runs: Array<AlikePage["items"][number]> = []
      for (let cursor: string | null | undefined; cursor !== null;) {
        const page: AlikePage = await api.listAlike(id, { difference, choices, cursor }, signal)
        runs.push(...page.items)
        cursor = page.nextCursor
      }
      return runs.filter((run) => run.id !== id)
    },
    ...asSeen
  })
