/** What the engine reads in order to drive and follow runs. */
import { unknownSteps } from "./commands/unknown.ts"
import type { PrismaClient } from "./database/Database.ts"
import type { StoredPlan } from "./entries.ts"
import { type EntryRow, planDigests } from "./history.ts"
import type { ItemPlace } from "./loops/model.ts"
import {
  bySeq,
  entryRowColumns,
  firstLoopSeq,
  readBeginning,
  readItems,
  readLastSeq,
  readOpenItems,
  readOwnEntries
} from "./loops/read.ts"
import { parseEntry, parsePlan, required } from "./records.ts"
import { findRun } from "./runRow.ts"
import { fixed, isAmong, joinFromFew, listed, numberAt, prepared } from "./sql/index.ts"
import type { RoundRows, WaitState } from "./write/changes.ts"
import { waitColumns } from "./write/waits.ts"

/** Of a loop it has the latest progress and the items that are not finished, so its size does not follow the list. */
export interface StoredRound extends RoundRows {
  readonly plans: ReadonlyMap<string, StoredPlan>
  /** The exits of the awaited runs that have ended, by their number. */
  readonly childExits: ReadonlyMap<number, string>
  /** The `seq` of the round's last entry, where that may not be among `rows`. */
  readonly lastSeq?: number
  /** By loop, the waiting items whose rows a preview has left out. They keep their places, and go on waiting. */
  readonly leftOut?: ReadonlyMap<number, ReadonlySet<number>>
}

// Every wake reads these, and the query builder would triple their cost.
const ofRound = fixed`WHERE "runNo" = ${numberAt(0)} AND "round" = ${numberAt(1)}`
const entriesStatement = prepared`SELECT ${entryRowColumns} FROM "Entry" ${ofRound}
    AND "seq" <= COALESCE(${firstLoopSeq}, ${String(Number.MAX_SAFE_INTEGER)}) ORDER BY "seq"`
const allEntriesStatement = prepared`SELECT ${entryRowColumns} FROM "Entry" ${ofRound} AND "kind" <> 'log' ORDER BY "seq"`
const openingStatement = prepared`SELECT "data", "input", "exit" FROM "Entry" ${ofRound} AND "seq" = 0`
const waitsStatement = prepared`SELECT ${waitColumns} FROM "Wait" ${ofRound}`
const ownWaitsStatement = prepared`SELECT ${waitColumns} FROM "Wait" ${ofRound} AND "loopNo" IS NULL ORDER BY "loopNo", "itemNo"`
const waitStatement = prepared`SELECT ${waitColumns} FROM "Wait" ${ofRound} AND "name" = ?2`
const exitsStatement = prepared`SELECT e."runNo", e."exit", e."at" FROM "Run" r
    ${joinFromFew} "Entry" e ON e."runNo" = r."no" AND e."round" = r."round" AND e."kind" = 'end'
    WHERE r."no" ${isAmong(listed)}`

const openAttachedStatement = prepared`WITH RECURSIVE family ("no") AS (
    SELECT "no" FROM "Run" WHERE "parentNo" = ${numberAt(0)} AND "parentRound" <= ${numberAt(1)} AND "attached"
    UNION SELECT c."no" FROM family f JOIN "Run" c ON c."parentNo" = f."no" WHERE c."attached")
  SELECT r."no", r."id", r."flow" FROM family f ${joinFromFew} "Run" r ON r."no" = f."no"
  WHERE r."finishedAt" IS NULL ORDER BY r."no" LIMIT 1`

/** Plans are immutable and shared, so the most recent stay parsed. The bound counts nodes. */
const cachedNodes = 50_000

/** Retention spares a plan for a day after it was stored, so for this long it is surely still there. */
const planTrustMillis = 3_600_000

export class Reader {
  readonly #storedAt = new Map<string, number>()
  readonly #plans = new Map<string, StoredPlan>()
  #nodes = 0

  constructor(readonly client: PrismaClient) {}

  run(where: { readonly id: string } | { readonly no: number }) {
    return "id" in where ? findRun(this.client, "id", where.id) : findRun(this.client, "no", where.no)
  }

  parentOf(no: number) {
    return this.client.run.findUnique({ where: { no }, select: { parentNo: true, parentRound: true } })
  }

  async opening(runNo: number, round: number) {
    const [row] = await openingStatement.query<EntryRow>(this.client, [runNo, round])
    const { data, input, exit } = required(row, "The round's first entry")
    return { ...parseEntry("round", data), payload: input!, exit: exit ?? undefined }
  }

  async nextSeq(runNo: number, round: number): Promise<number> {
    return (await readLastSeq(this.client, { runNo, round })) + 1
  }

  /** The first round of a run that is on this flow. */
  async firstRoundOn(runNo: number, flow: string): Promise<number> {
    const data = { startsWith: JSON.stringify({ flow }).slice(0, -1) }
    const rows = await this.client.entry.findMany({
      where: { runNo, seq: 0, data },
      orderBy: { round: "asc" },
      take: 16
    })
    return rows.find((row) => parseEntry("round", row.data).flow === flow)?.round ?? 0
  }

  /** The results of those among these runs that have ended. */
  async exits(runNos: ReadonlyArray<number>): Promise<Map<number, string>> {
    const rows = await exitsStatement.query<{ runNo: number; exit: string }>(this.client, runNos)
    return new Map(rows.map(({ runNo, exit }) => [runNo, exit]))
  }

  /** The same, each with its time. */
  async ends(runNos: ReadonlyArray<number>) {
    const rows = await exitsStatement.query<{ runNo: number; exit: string; at: number }>(this.client, runNos)
    return new Map(rows.map(({ runNo, ...end }) => [runNo, end]))
  }

  wait(id: number) {
    return this.client.wait.findUnique({ where: { id } })
  }

  waits(runNo: number, round: number): Promise<ReadonlyArray<WaitState>> {
    return waitsStatement.query<WaitState>(this.client, [runNo, round])
  }

  async waitNamed(runNo: number, round: number, name: string): Promise<WaitState | undefined> {
    return (await waitStatement.query<WaitState>(this.client, [runNo, round], name))[0]
  }

  async round(runNo: number, round: number): Promise<StoredRound> {
    const { client } = this
    const [first, waits] = await Promise.all([
      entriesStatement.query<EntryRow>(client, [runNo, round]),
      ownWaitsStatement.query<WaitState>(client, [runNo, round])
    ])
    if (first.at(-1)?.kind !== "loop") return this.roundOf({ rows: first, waits })

    const own = [...first.slice(0, -1), ...(await readOwnEntries(client, { runNo, round }))]
    const items = await readOpenItems(client, { runNo, round }, own)
    const rows = [...own, ...items.rows].sort(bySeq)
    const stored = await this.roundOf({ rows, waits: [...waits, ...items.waits] })
    return { ...stored, lastSeq: await readLastSeq(client, { runNo, round }) }
  }

  /** A round with every item of its loops, so its size does follow their lists. */
  async wholeRound(runNo: number, round: number): Promise<StoredRound> {
    const rows = await allEntriesStatement.query<EntryRow>(this.client, [runNo, round])
    return this.roundOf({ rows, waits: await this.waits(runNo, round) })
  }

  /** A round with one more item, which may be finished. */
  async roundWithItem(runNo: number, round: number, { loopNo, itemNo }: ItemPlace): Promise<StoredRound> {
    const stored = await this.round(runNo, round)
    const beginning = await readBeginning(this.client, { runNo, round }, loopNo)
    if (!beginning) return stored
    const item = await readItems(this.client, { runNo, round }, loopNo, [itemNo, itemNo + 1])
    const rows = new Map([...stored.rows, beginning, ...item.rows].map((row) => [row.seq, row]))
    return { ...stored, rows: [...rows.values()].sort(bySeq), waits: [...stored.waits, ...item.waits] }
  }

  /** The rows of some items of a loop, without those of their round. */
  async items(runNo: number, round: number, loopNo: number, range: readonly [from: number, until: number]) {
    return this.roundOf(await readItems(this.client, { runNo, round }, loopNo, range))
  }

  /** Adds what a round's own rows refer to. */
  async roundOf({ rows, waits }: RoundRows): Promise<StoredRound> {
    const plans = new Map<string, StoredPlan>()
    for (const digest of planDigests(rows)) plans.set(digest, await this.#plan(digest))
    const ended = waits.flatMap(({ childNo, state }) => (childNo !== null && state === "done" ? [childNo] : []))
    return { rows, plans, waits, childExits: await this.exits(ended) }
  }

  /** Whether a run is parked on something that gives no wake-up. */
  async needsResume(runNo: number, round: number): Promise<boolean> {
    const waits = await this.client.wait.findMany({
      where: { runNo, round, name: { startsWith: "Park/" } },
      select: { state: true }
    })
    return waits.some(({ state }) => state === "open")
  }

  /** The runs that cannot end before this one: its parent, and all that wait for it. */
  async dependents(runNo: number): Promise<ReadonlyArray<number>> {
    const { parentNo, attached } = await this.client.run.findUniqueOrThrow({ where: { no: runNo } })
    const waits = await this.client.wait.findMany({ where: { childNo: runNo }, select: { runNo: true, state: true } })
    const waiting = waits.filter(({ state }) => state === "open").map((wait) => wait.runNo)
    return parentNo !== null && attached ? [parentNo, ...waiting] : waiting
  }

  /** A run that has not ended, among the children that these rounds began in order to await them, or beneath those. */
  async openAttached(runNo: number, lastRound: number) {
    type Open = { no: number; id: string; flow: string }
    return (await openAttachedStatement.query<Open>(this.client, [runNo, lastRound]))[0]
  }

  /** Whether any plan of the run has an undo, found without parsing a record that may be damaged. */
  async hasPlannedUndo(runNo: number): Promise<boolean> {
    const entries = await this.client.entry.groupBy({ by: ["data"], where: { runNo, kind: "plan" } })
    const digests = [...new Set(entries.map(({ data }) => /"digest":"(\w+)"/.exec(data)?.[1] ?? ""))]
    for (const digest of digests) {
      const plan = await this.client.plan.findUnique({ where: { digest } })
      if (plan?.graph.includes('"kind":"Undo"')) return true
    }
    return false
  }

  /** The number of the run that this one retries, while that exists. */
  async retriedBy(runNo: number): Promise<number | undefined> {
    const link = await this.client.retry.findUnique({ where: { runNo }, select: { sourceNo: true } })
    return link ? (await this.run({ no: link.sourceNo }))?.no : undefined
  }

  unknownSteps(runNo: number) {
    return unknownSteps(this.client, runNo)
  }

  /** The JSON of each cause's `QuarantineDetail`. */
  async quarantineCauses(runNo: number): Promise<ReadonlyMap<string, string>> {
    const rows = await this.client.quarantine.findMany({ where: { runNo }, select: { cause: true, detail: true } })
    return new Map(rows.map(({ cause, detail }) => [cause, detail]))
  }

  async hasWorker(id: string): Promise<boolean> {
    return (await this.client.worker.count({ where: { id } })) > 0
  }

  /** Whether a journal may name this plan without storing it again. */
  hasPlan(digest: string, now: number): boolean {
    return now - (this.#storedAt.get(digest) ?? -Infinity) < planTrustMillis
  }

  forgetStoredPlans(): void {
    this.#storedAt.clear()
  }

  /** Call it only for a plan that is durable. */
  keepPlan(digest: string, plan: StoredPlan, storedAt?: number): void {
    if (storedAt !== undefined) this.#storedAt.set(digest, storedAt)
    if (!this.#plans.delete(digest)) this.#nodes += plan.nodes.length
    this.#plans.set(digest, plan)
    for (const [oldest, { nodes }] of this.#plans) {
      if (this.#nodes <= cachedNodes) return
      this.#plans.delete(oldest)
      this.#storedAt.delete(oldest)
      this.#nodes -= nodes.length
    }
  }

  async #plan(digest: string): Promise<StoredPlan> {
    const plan =
      this.#plans.get(digest) ??
      parsePlan((await this.client.plan.findUnique({ where: { digest }, select: { graph: true } }))?.graph)
    this.keepPlan(digest, plan)
    return plan
  }
}
