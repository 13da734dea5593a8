/** The search index as an FTS5 table, which gives its matches in order of run number. */
import type { Transaction } from "../../database/Database.ts"
import { among, execute, numbers, selectJson, selectRows, sql, texts } from "../../sql/index.ts"
import { source } from "../source.ts"
import { padding, probesOf } from "../text.ts"

/** A common trigram costs its whole list of runs and rules out few, so only the rarest are asked for. */
const wanted = 4
const mostContinuations = 8
/** A term is common if more than one run in this many has it. */
const commonGap = 64

const textsOf = (nos: ReadonlyArray<number>) => sql`runNo, text FROM RunText WHERE runNo IN ${among(numbers(nos))}`

const add = (tx: Transaction, runs: ReadonlyArray<{ no: number }>) =>
  execute(tx, sql`INSERT INTO RunSearch (rowid, text) SELECT ${textsOf(runs.map(({ no }) => no))}`)

/** The table keeps no text, so it must be told what it held. */
const remove = (tx: Transaction, nos: ReadonlyArray<number>) =>
  execute(tx, sql`INSERT INTO RunSearch (RunSearch, rowid, text) SELECT 'delete', ${textsOf(nos)}`)

const quoted = (term: string) => `"${term.replaceAll('"', '""')}"`

interface Term {
  readonly match: string
  /** The runs from one with it to the next, judged by its first 32. Null if it has fewer. */
  readonly gap: number | null
}

const byRarity = (client: Transaction, matches: ReadonlyArray<string>) =>
  selectRows<Term>(
    client,
    ["match", "gap"],
    sql`SELECT t.value AS "match", ((SELECT rowid FROM RunSearch WHERE RunSearch MATCH t.value LIMIT 1 OFFSET 31)
        - (SELECT min(runNo) FROM RunText)) / 32 AS gap
      FROM ${texts(matches)} AS t ORDER BY gap DESC NULLS FIRST`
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

const matching = (match: string) => source(sql`RunSearch`, "rowid", sql`RunSearch MATCH ${match}`)

const sources = async (client: Transaction, words: ReadonlyArray<string>, isQuick: boolean) => {
  const probes = probesOf(words)
  const terms: Array<Term> = []
  for (const { word, trigrams } of probes) {
    if (trigrams.length > 0) {
      terms.push(...(await byRarity(client, trigrams.map(quoted))).slice(0, Math.ceil(wanted / probes.length)))
      continue
    }
    const found = await continuations(client, word)
    if (found.length === 0) return [matching(quoted(word + padding.slice(Array.from(word).length - 1)))]
    if (found.length <= mostContinuations)
      terms.push(...(await byRarity(client, [`(${found.map(quoted).join(" OR ")})`])))
  }
  const matches = terms.map(({ match }) => match)
  // FTS5 looks for a run with all terms until it finds one, which takes long if they are common and never together.
  const areApart = terms.length === 0 || (isQuick && terms.every(({ gap }) => gap !== null && gap < commonGap))
  return areApart ? matches.map(matching) : [matching(matches.join(" AND "))]
}

export const sqliteIndex = { add, remove, sources }
