/** Reads the rows of a loop's items. Every search is one range of an index, so none costs more in a longer loop. */
import type { EntryRow } from "../history.ts"
import { parseEntry } from "../records.ts"
import { fixed, numberAt, prepared, type Sql } from "../sql/index.ts"
import type { RoundRows, WaitState } from "../write/changes.ts"
import { waitColumns } from "../write/waits.ts"
import { aboutLoop, type ItemPlace, noProgress, ownEntries, unfinishedOf } from "./model.ts"

export interface RoundNo {
  readonly runNo: number
  readonly round: number
}

export const entryRowColumns = `"seq", "kind", "at", "data", "input", "exit", "loopNo", "itemNo"`

const ofRound = fixed`WHERE "runNo" = ${numberAt(0)} AND "round" = ${numberAt(1)}`
const ofItems = fixed`${ofRound} AND "loopNo" = ${numberAt(2)} AND "itemNo" >= ${numberAt(3)} AND "itemNo" < ${numberAt(4)}`

// Each order is that of the index, which keeps the planner from going through the whole round by its primary key.
const statements = {
  entries: prepared`SELECT ${entryRowColumns} FROM "Entry" ${ofItems} ORDER BY "itemNo", "seq"`,
  lastEntry: prepared`SELECT ${entryRowColumns} FROM "Entry" ${ofItems} ORDER BY "itemNo" DESC, "seq" DESC LIMIT 1`,
  waits: prepared`SELECT ${waitColumns} FROM "Wait" ${ofItems} ORDER BY "itemNo"`,
  beginning: prepared`SELECT ${entryRowColumns} FROM "Entry" ${ofRound} AND "seq" = ${numberAt(2)}`,
  lastSeq: prepared`SELECT "seq" FROM "Entry" ${ofRound} ORDER BY "seq" DESC LIMIT 1`
}

/** The `seq` of the entry that begins the round's first loop, as a subquery. The round is the first two numbers. */
export const firstLoopSeq = fixed`(SELECT "seq" FROM "Entry" ${ofRound} AND "loopNo" = 0 ORDER BY "itemNo", "seq" LIMIT 1)`

const firstLoopStatement = prepared`SELECT ${firstLoopSeq} AS "seq"`

export const bySeq = (a: EntryRow, b: EntryRow) => a.seq - b.seq

const joined = (parts: ReadonlyArray<RoundRows>): RoundRows => ({
  rows: parts.flatMap(({ rows }) => rows).sort(bySeq),
  waits: parts.flatMap(({ waits }) => waits)
})

export const readLastSeq = async (sql: Sql, { runNo, round }: RoundNo): Promise<number> =>
  (await statements.lastSeq.query<{ seq: number }>(sql, [runNo, round]))[0]?.seq ?? 0

/** Where a command must put an entry of the round's own: at this `seq`, and with these columns. */
export const nextOwnEntry = async (sql: Sql, at: RoundNo): Promise<{ readonly seq: number } & Partial<ItemPlace>> => {
  const [first] = await firstLoopStatement.query<{ seq: number | null }>(sql, [at.runNo, at.round])
  return { seq: (await readLastSeq(sql, at)) + 1, ...(first?.seq != null && ownEntries) }
}

/** The round's own entries, from the one that begins its first loop. */
export const readOwnEntries = (sql: Sql, { runNo, round }: RoundNo): Promise<Array<EntryRow>> =>
  statements.entries.query<EntryRow>(sql, [runNo, round, ownEntries.loopNo, 0, 1])

/** The entry that begins a loop. */
export const readBeginning = async (sql: Sql, { runNo, round }: RoundNo, loopNo: number) =>
  (await statements.beginning.query<EntryRow>(sql, [runNo, round, loopNo])).at(0)

const readProgressEntry = async (sql: Sql, { runNo, round }: RoundNo, loopNo: number) =>
  (await statements.lastEntry.query<EntryRow>(sql, [runNo, round, loopNo, aboutLoop.progress, 0])).at(0)

const progressIn = (entry: EntryRow | undefined) => (entry ? parseEntry("progress", entry.data) : noProgress)

export const readProgress = async (sql: Sql, at: RoundNo, loopNo: number) =>
  progressIn(await readProgressEntry(sql, at, loopNo))

/** The entries and waits of the items `from` up to `until`, and what `readOpenItems` gives for the loops in them. */
export const readItems = async (
  sql: Sql,
  at: RoundNo,
  loopNo: number,
  [from, until]: readonly [from: number, until: number]
): Promise<RoundRows> => {
  const range = [at.runNo, at.round, loopNo, from, until]
  const [rows, waits] = await Promise.all([
    statements.entries.query<EntryRow>(sql, range),
    statements.waits.query<WaitState>(sql, range)
  ])
  return joined([{ rows, waits }, await readOpenItems(sql, at, rows)])
}

/** For each loop that begins among `rows`: its latest progress, and the rows of its unfinished items, at any depth. */
export const readOpenItems = async (sql: Sql, at: RoundNo, rows: ReadonlyArray<EntryRow>): Promise<RoundRows> => {
  const parts: Array<RoundRows> = []
  for (const { seq: loopNo, kind, data } of rows) {
    if (kind !== "loop") continue
    const latest = await readProgressEntry(sql, at, loopNo)
    if (latest) parts.push({ rows: [latest], waits: [] })
    for (const range of unfinishedOf(parseEntry(kind, data).total, progressIn(latest))) {
      parts.push(await readItems(sql, at, loopNo, range))
    }
  }
  return joined(parts)
}
