/** Turns the words of a search into a query of the trigram index, which narrows the runs that need a look. */
import type { Transaction } from "../database/Database.ts"
import { each, selectJson, sql } from "../queries/query.ts"

const mostWords = 8
const mostProbes = 24
/** A common trigram costs its whole list of runs and rules out few, so only the rarest are asked for. */
const wanted = 4
const mostContinuations = 8

/** The form in which text is both stored and looked for. */
export const foldText = (text: string): string =>
  text
    .normalize("NFC")
    .toLowerCase()
    // Lower case has two sigmas, and which one a letter gets depends on what follows it.
    .replaceAll("ς", "σ")
    .replaceAll(/[\p{Cc}\p{Cs}\ufffe\uffff]/gu, " ")

/** With this after it, every character of a text begins a trigram. */
export const padding = "  "

export const wordsOf = (search: string): ReadonlyArray<string> => [...new Set(foldText(search).match(/\S+/g))]

const quoted = (term: string) => `"${term.replaceAll('"', '""')}"`

const trigramsOf = (word: string, most: number) => {
  const letters = Array.from(word)
  const all = [...new Set(letters.slice(2).map((_, at) => letters.slice(at, at + 3).join("")))]
  return all.filter((_, at) => at % Math.ceil(all.length / most) === 0).map(quoted)
}

/** Rarest first, judged by how far into the runs each one's 32nd match lies. */
const byRarity = (client: Transaction, trigrams: ReadonlyArray<string>) =>
  selectJson<Array<string>>(
    client,
    sql`(SELECT json_group_array(value) FROM (SELECT value FROM ${each(trigrams)} AS t
      ORDER BY (SELECT rowid FROM RunSearch WHERE RunSearch MATCH t.value LIMIT 1 OFFSET 31) DESC NULLS FIRST))`
  )

/** The first few indexed trigrams that begin with a word of one or two characters. */
const continuations = (client: Transaction, word: string) => {
  const last = `${word}\u{10ffff}\u{10ffff}`
  return selectJson<Array<string>>(
    client,
    sql`(WITH RECURSIVE found (term) AS (
      SELECT (SELECT term FROM RunSearchTerm WHERE term >= ${word} AND term <= ${last} LIMIT 1)
      UNION ALL
      SELECT (SELECT v.term FROM RunSearchTerm v WHERE v.term >= found.term || char(1) AND v.term <= ${last} LIMIT 1)
      FROM found WHERE term IS NOT NULL LIMIT CAST(${mostContinuations + 1} AS INTEGER)
    ) SELECT json_group_array(term) FROM found WHERE term IS NOT NULL)`
  )
}

/** A query that every run with all these words matches. There is none if the index cannot narrow them. */
export const indexQuery = async (client: Transaction, words: ReadonlyArray<string>): Promise<string | undefined> => {
  const used = words.toSorted((a, b) => b.length - a.length).slice(0, mostWords)
  const terms: Array<string> = []
  for (const word of used) {
    const trigrams = trigramsOf(word, Math.ceil(mostProbes / used.length))
    if (trigrams.length > 0) {
      terms.push(...(await byRarity(client, trigrams)).slice(0, Math.ceil(wanted / used.length)))
      continue
    }
    const found = await continuations(client, word)
    if (found.length === 0) return quoted(word + padding.slice(Array.from(word).length - 1))
    if (found.length <= mostContinuations) terms.push(`(${found.map(quoted).join(" OR ")})`)
  }
  return terms.length === 0 ? undefined : terms.join(" AND ")
}
