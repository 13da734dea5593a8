/** Keyset paging. A cursor holds the numbers that place the last row of a page. */
import * as Effect from "effect/Effect"
import { Refusal } from "../engine/values/refusals.ts"

export interface PageRequest {
  readonly limit?: number | undefined
  readonly cursor?: string | undefined
}

/** The row number that this text spells, if it spells one. */
export const rowNumber = (text: string): number | undefined =>
  /^[1-9]\d*$/.test(text) && Number(text) < 2 ** 31 ? Number(text) : undefined

export const pageLimit = ({ limit = 50 }: PageRequest): number => Math.min(limit, 1000)

const badCursor = () =>
  Effect.fail(
    new Refusal({ kind: "malformed", code: "bad_cursor", message: "The cursor is not one that a list gave." })
  )

/** For a list that is ordered by row number alone. */
export const readPage = (page: PageRequest) => {
  const from = page.cursor ? rowNumber(page.cursor) : undefined
  return page.cursor && from === undefined ? badCursor() : Effect.succeed({ limit: pageLimit(page), from })
}

export const cursorAt = (next: number | undefined): string | null => (next === undefined ? null : String(next))

/** The `count` numbers of a cursor, or nothing for the first page. */
export const readMarks = (
  cursor: string | undefined,
  count: number
): Effect.Effect<Array<number> | undefined, Refusal> => {
  if (!cursor) return Effect.undefined
  const marks = cursor.split("_")
  return marks.length === count && marks.every((mark) => /^-?\d{1,16}(\.\d+)?$/.test(mark))
    ? Effect.succeed(marks.map(Number))
    : badCursor()
}

export const marksCursor = (marks: ReadonlyArray<number> | undefined): string | null => marks?.join("_") ?? null
