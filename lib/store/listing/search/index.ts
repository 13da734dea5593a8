/** Which runs' text holds each three characters. It narrows the runs that need a look, and a match is only a candidate. */
import type { Transaction } from "../../database/Database.ts"
import { isPostgres } from "../../database/dialect.ts"
import type { Source } from "../source.ts"
import { postgresIndex } from "./postgres.ts"
import { sqliteIndex } from "./sqlite.ts"

interface SearchIndex {
  /** Call both while the runs have their RunText. */
  readonly add: (tx: Transaction, runs: ReadonlyArray<{ no: number; text: string }>) => Promise<unknown>
  readonly remove: (tx: Transaction, nos: ReadonlyArray<number>) => Promise<unknown>
  /** Each offers every run with all these words. There are none if the index cannot narrow them. */
  readonly sources: (client: Transaction, words: ReadonlyArray<string>, isQuick: boolean) => Promise<Array<Source>>
}

export const searchIndexOf = (client: Transaction): SearchIndex => (isPostgres(client) ? postgresIndex : sqliteIndex)
