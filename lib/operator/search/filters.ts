/** Turns what a caller asks for into a filter that the store can search by. */
import * as Clock from "effect/Clock"
import * as Effect from "effect/Effect"
import { Refusal } from "../../engine/values/refusals.ts"
import type { RunStatus } from "../../store/entries.ts"
import type { Filter } from "../../store/listing/criteria.ts"
import { wordsOf } from "../../store/listing/text.ts"
import { findNewest } from "../../store/listing/watermark.ts"
import { RunIndex } from "./RunIndex.ts"

export interface RunFilter extends Pick<
  Filter,
  "flow" | "waitReason" | "cause" | "fault" | "unknown" | "rollbackOwed"
> {
  readonly status?: RunStatus | ReadonlyArray<RunStatus> | undefined
  readonly q?: string | undefined
  readonly overdue?: boolean | undefined
  readonly from?: number | undefined
  readonly to?: number | undefined
  readonly endedFrom?: number | undefined
  readonly except?: string | ReadonlyArray<string> | undefined
}

/** Counting stops here. */
export const mostCounted = 10_000

export const countOf = (found: number) => ({ count: Math.min(found, mostCounted), capped: found > mostCounted })

/** The filter over the runs that exist now. An empty field asks nothing. */
export const resolveFilter = Effect.fnUntraced(function* (asked: RunFilter) {
  const { unknown, rollbackOwed, from, to, endedFrom } = asked
  const statuses = [...new Set([asked.status ?? []].flat())]
  const words = wordsOf(asked.q ?? "")
  const needsIndex = words.length > 0 || (from ?? to ?? endedFrom) !== undefined
  const indexed = needsIndex ? yield* (yield* RunIndex).catchUp : undefined
  if (words.length > 0 && indexed === undefined) {
    const message = "The newest runs cannot be indexed just now, so a search might miss some. Filters still work."
    return yield* new Refusal({ kind: "unavailable", code: "search_unavailable", message })
  }
  return {
    statuses: statuses.length > 0 ? statuses : undefined,
    flow: asked.flow || undefined,
    waitReason: asked.waitReason || undefined,
    cause: asked.cause || undefined,
    fault: asked.fault || undefined,
    overdueAt: asked.overdue ? yield* Clock.currentTimeMillis : undefined,
    // No run has such an id, and a database would refuse it, or cut or mend it into the id of another.
    except: [asked.except ?? []].flat().filter((id) => !/[\0\p{Cs}]/u.test(id)),
    words,
    unknown,
    rollbackOwed,
    from,
    to,
    endedFrom,
    through: indexed ?? (yield* findNewest),
    isIndexed: indexed !== undefined
  } satisfies Filter
})
