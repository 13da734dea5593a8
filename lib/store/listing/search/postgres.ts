/** The search index as a GIN index over each run's trigrams, which are the lexemes of a tsvector. It needs no extension. */
import type { Transaction } from "../../database/Database.ts"
import { among, execute, type Fragment, numbers, selectColumn, sql, tableOf, texts } from "../../sql/index.ts"
import { source } from "../source.ts"
import { probesOf, trigramsOf } from "../text.ts"

const sampled = 128
const leastCommon = 2

const quoted = (lexeme: string) => `'${lexeme.replaceAll(/['\\]/g, "\\$&")}'`

/** No word begins with a space. */
const vectorOf = (text: string) =>
  trigramsOf(text)
    .filter((trigram) => !trigram.startsWith(" "))
    .map(quoted)
    .join(" ")

const add = (tx: Transaction, runs: ReadonlyArray<{ no: number; text: string }>) => {
  const vectors = runs.map(({ no, text }) => ({ no, vector: vectorOf(text) }))
  return execute(
    tx,
    sql`INSERT INTO "RunSearch" ("runNo", trigrams)
      SELECT "no", vector::tsvector FROM ${tableOf({ no: "bigint", vector: "text" }, vectors)} AS added`
  )
}

const remove = (tx: Transaction, nos: ReadonlyArray<number>) =>
  execute(tx, sql`DELETE FROM "RunSearch" WHERE "runNo" IN ${among(numbers(nos))}`)

/** Those that are common among both the oldest runs and the newest. */
const commonOf = (client: Transaction, words: ReadonlyArray<string>) => {
  const isCommon = (order: Fragment) => sql`(SELECT count(*)
    FROM (SELECT "text" FROM "RunText" ORDER BY "runNo" ${order} LIMIT ${sampled}) AS sample
    WHERE strpos("text", word.value) > 0) >= ${leastCommon}`
  return selectColumn<string>(
    client,
    "value",
    sql`SELECT value FROM ${texts(words)} AS word WHERE ${isCommon(sql`ASC`)} AND ${isCommon(sql`DESC`)}`
  )
}

/** GIN finds all its matches before they can be sorted. For a common word, it is less work to try runs in order. */
const sources = async (client: Transaction, words: ReadonlyArray<string>) => {
  const common = await commonOf(client, words)
  const terms = probesOf(words.filter((word) => !common.includes(word))).flatMap(({ word, trigrams }) =>
    trigrams.length > 0 ? trigrams.map(quoted) : `${quoted(word)}:*`
  )
  if (terms.length === 0) return []
  // The sum keeps the planner from walking the primary key, in the hope that a match comes soon.
  return [source(sql`"RunSearch"`, '"runNo" + 0', sql`trigrams @@ ${terms.join(" & ")}::tsquery`)]
}

export const postgresIndex = { add, remove, sources }
