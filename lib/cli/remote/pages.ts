import type { Lines } from "./output.ts"
import type { Session } from "./perform.ts"

export interface Paging {
  readonly limit: number
  readonly cursor: string | undefined
}

interface Page<Item> {
  readonly items: ReadonlyArray<Item>
  readonly nextCursor: string | null
}

/** Reads pages until it has `limit` items or there are no more. A page may be empty and still lead to another. */
export const gather = async <Reply extends Page<unknown>>(
  { limit, cursor }: Paging,
  load: (query: { limit: number; cursor?: string }) => Promise<Reply>
): Promise<Reply> => {
  const items: Array<unknown> = []
  for (;;) {
    const page = await load({ limit: Math.min(limit - items.length, 1_000), cursor })
    items.push(...page.items)
    if (page.nextCursor === null || items.length >= limit) return { ...page, items }
    cursor = page.nextCursor
  }
}

export const printPage = ({ print, tell, isJson }: Session, page: Page<unknown>, noun: string, lines: () => Lines) => {
  print(page, page.items.length > 0 ? lines : () => [])
  if (isJson) return
  if (page.items.length === 0) tell([`There are no ${noun}.`])
  if (page.nextCursor !== null) tell([`There may be more. Raise --limit, or add --cursor=${page.nextCursor}`])
}
