/** Keyset paging. A cursor is the number of the last row that a page looked at. */
import * as Effect from "effect/Effect"
import { Refusal } from "../engine/Control.ts"

export interface PageRequest {
  readonly limit?: number | undefined
  readonly cursor?: string | undefined
}

/** The row number that this text spells, if it spells one. */
export const rowNumber = (text: string): number | undefined =>
  /^[1-9]\d*$/.test(text) && Number(text) < 2 ** 31 ? Number(text) : undefined

export const readPage = ({ limit = 50, cursor }: PageRequest) => {
  const from = cursor ? rowNumber(cursor) : undefined
  return cursor && from === undefined
    ? Effect.fail(
        new Refusal({ kind: "malformed", code: "bad_cursor", message: "The cursor is not one that a list gave." })
      )
    : Effect.succeed({ limit: Math.min(limit, 1000), from })
}

export const cursorAt = (next: number | undefined): string | null => (next === undefined ? null : String(next))
