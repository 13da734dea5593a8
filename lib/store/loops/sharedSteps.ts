/**
 * Calls of a sealed action with one key share one result in a round. An item's entries leave memory, so its result is
 * found again by the `call` column. That text begins with a letter, and so is apart from the irreversible calls.
 */
import type { EntryRow } from "../history.ts"
import { numberAt, prepared, type Sql } from "../sql/index.ts"
import type { RoundNo } from "./read.ts"

export const sharedStepColumn = ({ runNo, round }: RoundNo, key: string): string => `shared/${runNo}/${round}/${key}`

const statement = prepared`SELECT "seq", "kind", "at", "data", "exit" FROM "Entry" WHERE "call" = ?2 AND "runNo" = ${numberAt(0)} LIMIT 1`

/** The entry of a success that an item has recorded under this step key. */
export const findSharedStep = async (sql: Sql, at: RoundNo, key: string): Promise<EntryRow | undefined> =>
  (await statement.query<EntryRow>(sql, [at.runNo], sharedStepColumn(at, key)))[0]
