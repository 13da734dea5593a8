/** What a retry needs to know of the runs around the one that it retries. */
import * as Array from "effect/Array"
import type { PrismaClient, Transaction } from "../database/Database.ts"
import type { StoredPlan } from "../entries.ts"
import type { Retry, Run, Wait } from "../generated/sqlite/client.ts"
import { foldHistory, type History, planDigests } from "../history.ts"
import type { ItemPlace } from "../loops/model.ts"
import { type Spared, readInLoops } from "../loops/related.ts"
import { parsePlan } from "../records.ts"
import { type BegunUndo, findBegunUndos, lastPlanRound } from "./undos.ts"

/** Well within the parameters that one statement may have. */
const mostInList = 500

/** The run, its parent, and so on up. */
export const findLine = async (client: Pick<Transaction, "run">, run: Run): Promise<ReadonlyArray<Run>> => {
  const line = [run]
  for (const { parentNo } of line) {
    const parent = parentNo === null ? null : await client.run.findUnique({ where: { no: parentNo } })
    if (parent) line.push(parent)
  }
  return line
}

/** The links that have one of these runs as their retry, or as their source. */
export const findRetries = async (
  client: Pick<Transaction, "retry">,
  by: "runNo" | "sourceNo",
  runNos: ReadonlyArray<number>
): Promise<ReadonlyArray<Retry>> => {
  const links: Array<Retry> = []
  for (const some of Array.chunksOf(runNos, mostInList)) {
    links.push(...(await client.retry.findMany({ where: { [by]: { in: some } } })))
  }
  return links
}

/** The link to a run's retry or, if that has been retried in turn, to the last of them. */
export const findLatestRetry = async (
  client: Pick<Transaction, "retry">,
  source: Pick<Retry, "sourceNo"> | Pick<Retry, "sourceId">
): Promise<Retry | undefined> => {
  const link = await client.retry.findFirst({ where: source, orderBy: { runNo: "desc" } })
  return link ? ((await findLatestRetry(client, { sourceNo: link.runNo })) ?? link) : undefined
}

/** Whether none of these runs has been deleted. */
export const areAllThere = async (
  client: Pick<Transaction, "run">,
  runNos: ReadonlyArray<number>
): Promise<boolean> => {
  for (const some of Array.chunksOf(new Set(runNos), mostInList)) {
    if ((await client.run.count({ where: { no: { in: some } } })) < some.length) return false
  }
  return true
}

/** The completed waits of one item of a loop. */
export const findSettledInItem = (client: PrismaClient, runNo: number, round: number, item: ItemPlace) =>
  client.wait.findMany({ where: { runNo, round, ...item, state: "done" }, orderBy: { id: "asc" } })

/** A round's completed waits but for those of its items, and the signals that it handed on to later rounds. */
export const findSettledWaits = (client: PrismaClient, runNo: number, round: number): Promise<ReadonlyArray<Wait>> =>
  client.wait.findMany({
    where: {
      runNo,
      state: "done",
      loopNo: null,
      OR: [{ round }, { round: { gt: round }, name: { startsWith: "WaitFor/" } }]
    },
    orderBy: [{ round: "asc" }, { id: "asc" }]
  })

/** Whether a step in these rounds has an entry whose data holds one of these texts. */
export const hasEntryWith = async (
  client: PrismaClient,
  where: { readonly runNo: number; readonly round: { readonly lt: number } | { readonly gt: number } },
  texts: ReadonlyArray<string>
): Promise<boolean> => {
  const holding = { kind: "outcome", OR: texts.map((contains) => ({ data: { contains } })) }
  return (await client.entry.findFirst({ where: { ...where, ...holding }, select: { seq: true } })) !== null
}

/** Whether unfinished steps of the run have yet to be undone in its workspace. */
export const hasWorkspaceWrites = async (client: PrismaClient, runNo: number): Promise<boolean> =>
  (await client.workspaceSpell.count({ where: { runNo } })) > 0

/** A run with its rounds, which hold no values, and the runs that it leads to. */
export interface RelatedRun {
  readonly run: Run
  readonly rounds: ReadonlyMap<number, History>
  readonly awaited: ReadonlyArray<Pick<Wait, "round" | "name" | "childNo" | "detail">>
  readonly children: ReadonlyArray<Run>
  readonly retry: Retry | undefined
  /** The rounds of these are left out of all the above, with the children that they started. */
  readonly undos: ReadonlyArray<BegunUndo>
}

const foldedKinds = [
  "round",
  "plan",
  "adopted",
  "carried",
  "started",
  "suspended",
  "outcome",
  "unknown",
  "cleared",
  "loop"
]

const byRun = <Row>(rows: ReadonlyArray<Row>, noOf: (row: Row) => number | null) => {
  const groups = Array.groupBy(rows, (row) => String(noOf(row)))
  return (no: number): ReadonlyArray<Row> => groups[no] ?? []
}

/** Reads runs many at a time, until they have more entries between them than `room`. */
class RelatedRunReader {
  readonly #plans = new Map<string, StoredPlan>()

  constructor(
    readonly client: PrismaClient,
    public room: number,
    readonly spared: Spared | undefined
  ) {}

  /** A run that has been deleted is left out. It gives nothing once there is no more room. */
  async read(runNos: ReadonlyArray<number>, firstRound: number): Promise<ReadonlyArray<RelatedRun> | undefined> {
    const { client } = this
    const family: Array<RelatedRun> = []
    for (const some of Array.chunksOf(runNos, mostInList)) {
      const runs = await client.run.findMany({ where: { no: { in: some } }, orderBy: { no: "asc" } })
      const inRounds = { runNo: { in: some }, round: { gte: firstRound } }
      const own = await client.entry.findMany({
        where: { ...inRounds, kind: { in: foldedKinds }, OR: [{ loopNo: null }, { loopNo: 0 }] },
        select: { runNo: true, round: true, seq: true, kind: true, at: true, data: true },
        orderBy: [{ runNo: "asc" }, { round: "asc" }, { seq: "asc" }],
        take: this.room + 1
      })
      if ((this.room -= own.length) < 0) return undefined
      const inLoops = await readInLoops(client, own, { kinds: foldedKinds, room: this.room, spared: this.spared })
      if ((this.room -= inLoops.entries.length) < 0) return undefined
      const entries = [...own, ...inLoops.entries].sort((a, b) => a.round - b.round || a.seq - b.seq)
      const ownWaits = await client.wait.findMany({
        where: { ...inRounds, childNo: { not: null }, loopNo: null },
        select: { runNo: true, round: true, name: true, childNo: true, detail: true },
        orderBy: { id: "asc" }
      })
      const awaited = [...ownWaits, ...inLoops.awaited]
      // In such a round, only the waits that have been read say which children count.
      const ofSparedItems = inLoops.sparedRounds.map(({ runNo, round }) => ({
        parentNo: runNo,
        parentRound: round,
        attached: true
      }))
      const children = await client.run.findMany({
        where: { parentNo: { in: some }, NOT: ofSparedItems },
        orderBy: { no: "asc" }
      })
      await this.#loadPlans(planDigests(entries))

      const [entriesOf, awaitedBy] = [byRun(entries, ({ runNo }) => runNo), byRun(awaited, ({ runNo }) => runNo)]
      const childrenOf = byRun(children, ({ parentNo }) => parentNo)
      const retriesOf = byRun(await findRetries(client, "sourceNo", some), ({ sourceNo }) => sourceNo)
      for (const run of runs) {
        const last = lastPlanRound(run)
        const planned = entriesOf(run.no).filter(({ round }) => round <= last)
        const rounds = Object.values(Array.groupBy(planned, ({ round }) => String(round)))
        family.push({
          run: { ...run, round: last },
          undos: await findBegunUndos(client, run),
          rounds: new Map(rounds.map((rows) => [rows[0].round, foldHistory(rows, this.#plans)])),
          awaited: awaitedBy(run.no).filter(({ round }) => round <= last),
          children: childrenOf(run.no).filter(({ parentRound }) => parentRound! <= last),
          retry: retriesOf(run.no)[0]
        })
      }
    }
    return family
  }

  async #loadPlans(digests: ReadonlyArray<string>): Promise<void> {
    for (const digest of digests) {
      if (this.#plans.has(digest)) continue
      const { graph } = await this.client.plan.findUniqueOrThrow({ where: { digest } })
      this.#plans.set(digest, parsePlan(graph))
    }
  }
}

/**
 * One run from a round on, without the finished items of its loops or the runs that it leads to. It gives nothing if
 * that has more entries than `room`.
 */
export const readAlone = async (
  client: PrismaClient,
  runNo: number,
  firstRound: number,
  room: number
): Promise<RelatedRun | undefined> =>
  (await new RelatedRunReader(client, room, { has: () => true, but: [] }).read([runNo], firstRound))?.[0]

export type Family = ReadonlyMap<number, RelatedRun>

export const mostEntries = 200_000

/** The numbers of the runs that it awaited or started. Of the rounds that were not read, only the latter. */
export const childRunNos = ({ awaited, children, rounds }: RelatedRun): ReadonlyArray<number> => [
  ...awaited.map(({ childNo }) => childNo!),
  ...children.filter(({ attached, parentRound }) => !attached || rounds.has(parentRound!)).map(({ no }) => no)
]

/** Those, and its retry. */
export const relatedRunNos = (related: RelatedRun): ReadonlyArray<number> => [
  ...childRunNos(related),
  ...(related.retry ? [related.retry.runNo] : [])
]

interface Reach {
  /** The first round that is read of the given runs. */
  readonly firstRound?: number
  /** Runs that are left out, with all that only they lead to. */
  readonly without?: ReadonlySet<number | undefined>
  readonly mostRuns?: number
  readonly spared?: Spared
}

/** These runs and all that they lead to, or else the bound that this would pass. */
export const readRelatedRuns = async (
  client: PrismaClient,
  runNos: ReadonlyArray<number>,
  { firstRound = 0, without, mostRuns = Infinity, spared }: Reach = {}
): Promise<Family | "entries" | "runs"> => {
  const reader = new RelatedRunReader(client, mostEntries, spared)
  const family = new Map<number, RelatedRun>()
  const asked = new Set(runNos)
  for (let level = [...runNos]; level.length > 0;) {
    const read = await reader.read(level, family.size === 0 ? firstRound : 0)
    if (!read) return "entries"
    level = []
    for (const related of read) {
      family.set(related.run.no, related)
      for (const no of relatedRunNos(related)) {
        if (!asked.has(no) && !without?.has(no)) level.push(no)
        asked.add(no)
      }
    }
    if (family.size + level.length > mostRuns) return "runs"
  }
  return family
}
