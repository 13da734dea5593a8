/** Admits a retry: a new run whose journal begins with what it keeps of an ended one. */
import type { Transaction } from "../database/Database.ts"
import type { Json } from "../entries.ts"
import type { IrreversibleAttempt } from "../inherited.ts"
import { type AllowedRepeat, allowRepeats } from "../irreversibleCalls.ts"
import { aboutLoop, type ItemPlace } from "../loops/model.ts"
import { areAllThere, findRetries } from "../queries/retry.ts"
import { fixed, numberAt, prepared } from "../sql/index.ts"
import { createRetryRun } from "../status/index.ts"
import type { NewEntry, News, WaitState } from "../write/changes.ts"
import { audit, lockRun, type Stamp } from "./audit.ts"
import { type Expected, hasMoved } from "./state.ts"

/** The round at which a retry begins, as it is to be stored. */
export interface Seed {
  readonly round: number
  readonly plan: { readonly digest: string; readonly graph: string }
  readonly entries: ReadonlyArray<NewEntry>
  readonly waits: ReadonlyArray<WaitState & { readonly settledBy: string | null }>
  /** The rows of finished items, which are copied with the `seq` that they have. `entries` leave those free. */
  readonly items: ReadonlyArray<ItemRows>
  /** The finished items that run again, and so no longer count as failed. */
  readonly reopened: ReadonlyArray<ItemPlace>
}

/** The rows of some items of some loops. Each upper bound is left out. */
export type ItemRows = readonly [firstLoop: number, untilLoop: number, firstItem: number, untilItem: number]

export interface NewRetry {
  readonly id: string
  /** The id of the run that is retried, and then of its ancestors. */
  readonly line: ReadonlyArray<string>
  /** The runs that had no retry when the preview was made, and must still have none. */
  readonly unretried: ReadonlyArray<number>
  readonly seed: Seed
  readonly origin: { readonly node: string; readonly action: string | undefined }
  readonly earlier: ReadonlyArray<IrreversibleAttempt>
  /** The steps that have had consent to run again. */
  readonly repeats: ReadonlyArray<AllowedRepeat>
  readonly startedBy: string | null
  readonly files: string | null
  readonly detail: Readonly<Record<string, Json>>
}

// Earlier rounds may be many and large, so they never leave the database. What a person could still act on stays behind.
const insertEntries = fixed`INSERT INTO "Entry" ("runNo", "round", "seq", "kind", "at", "data", "input", "exit", "loopNo", "itemNo")
  SELECT ${numberAt(0)}, "round", "seq", "kind", "at", "data", "input", "exit", "loopNo", "itemNo" FROM "Entry"`
const isCopied = `"kind" NOT IN ('log', 'unknown', 'cleanup', 'cleanup_lost')`
const copyEntries = prepared`${insertEntries} WHERE "runNo" = ${numberAt(1)} AND "round" < ${numberAt(2)} AND ${isCopied}`

// With no reason a wait is not listed, so an answer is not in the inbox twice.
const copiedColumns = `"round", "name", "state", "childNo", "detail", "exit", "settledAt", "settledRank", "settledBy", "loopNo", "itemNo"`
const insertWaits = fixed`INSERT INTO "Wait" ("runNo", ${copiedColumns}) SELECT ${numberAt(0)}, ${copiedColumns} FROM "Wait"`
const copyWaits = prepared`${insertWaits} WHERE "runNo" = ${numberAt(1)} AND "round" < ${numberAt(2)} ORDER BY "id"`

// A finished item needs no verdict: it keeps its results, and their times decide its joins as they did.
const ofItems = fixed`WHERE "runNo" = ${numberAt(1)} AND "round" = ${numberAt(2)}
  AND "loopNo" >= ${numberAt(3)} AND "loopNo" < ${numberAt(4)} AND "itemNo" >= ${numberAt(5)} AND "itemNo" < ${numberAt(6)}`
const copyItemEntries = prepared`${insertEntries} ${ofItems} AND ${isCopied}`
const copyItemWaits = prepared`${insertWaits} ${ofItems} AND "state" = 'done' AND "name" NOT LIKE 'Join/%'`

export const admitRetry =
  (retry: NewRetry, expected: Expected, stamp: Stamp & { readonly actor: string }) =>
  async (tx: Transaction, news: News) => {
    const { id, line, seed, origin, startedBy, files, detail } = retry
    const { at, actor } = stamp
    const { round } = seed
    // From the top down, so that retries of a run and of one of its descendants take turns.
    let source: Awaited<ReturnType<typeof lockRun>>
    for (const member of line.toReversed()) source = await lockRun(tx, member)
    if (!source) return "run_not_found"
    const rivals = await findRetries(tx, "sourceNo", retry.unretried)
    if (rivals.length > 0 || (await hasMoved(tx, source, expected))) return "run_moved"
    if (
      !(await areAllThere(
        tx,
        seed.waits.flatMap(({ childNo }) => childNo ?? [])
      ))
    )
      return "run_moved"

    const runNo = await createRetryRun(tx, { id, flow: source.flow, round, startedBy, files }, at)
    for (const copy of round > 0 ? [copyEntries, copyWaits] : []) await copy.query(tx, [runNo, source.no, round])
    for (const rows of seed.items) {
      for (const copy of [copyItemEntries, copyItemWaits]) await copy.query(tx, [runNo, source.no, round, ...rows])
    }
    for (const { loopNo, itemNo } of seed.reopened) {
      const data = { startsWith: `{"index":${itemNo},` }
      await tx.entry.deleteMany({ where: { runNo, round, loopNo, itemNo: aboutLoop.failures, data } })
    }
    const plan = { ...seed.plan, storedAt: at }
    await tx.plan.upsert({ where: { digest: plan.digest }, create: plan, update: plan })
    await tx.entry.createMany({ data: seed.entries.map((entry) => ({ ...entry, runNo })) })
    await tx.wait.createMany({ data: seed.waits.map((wait) => ({ ...wait, runNo, round })) })

    await allowRepeats(tx, retry.repeats)
    const ends = { runNo, runId: id, sourceNo: source.no, sourceId: source.id }
    const texts = { origin: JSON.stringify(origin), earlier: JSON.stringify(retry.earlier), state: expected.token }
    await tx.retry.create({ data: { ...ends, ...texts, round, seq: seed.entries.at(-1)!.seq + 1, actor, at } })
    const place = { round, node: origin.node, ...(origin.action !== undefined && { action: origin.action }) }
    await audit(tx, stamp, "retry_from", source.id, { retry: id, ...place, ...detail })
    await audit(tx, stamp, "start_retry", id, { source: source.id, ...place })
    news.changed.add(runNo).add(source.no)
    news.hasWork = true
    return undefined
  }
