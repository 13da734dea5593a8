/**
 * An operator's quarantine of a run also holds its descendants. Each gets the cause `ancestor`, which names the highest
 * run that holds it, and is in quarantine like any other run. So nothing that starts or wakes runs has to know of families.
 */
import type { QuarantineDetail } from "../entries.ts"
import { given, isAmong, listed, prepared, type Sql, unindexed } from "../sql/index.ts"
import { enterQuarantine, leaveQuarantine } from "../status/index.ts"
import type { News } from "../write/changes.ts"
import { type Descendant, findDescendants } from "./descendants.ts"
import { releaseItems } from "./heldItems.ts"

/** A row of `Quarantine`, with the id of its run. */
export interface Hold {
  readonly runNo: number
  readonly runId: string
  readonly cause: string
  readonly detail: string
  readonly at: number
  readonly actor: string | null
}

export const holdColumns = `"runNo", "cause", "detail", "at", "actor",
  (SELECT "id" FROM "Run" WHERE "no" = "runNo") AS "runId"`

const statements = {
  holds: prepared`SELECT ${holdColumns} FROM "Quarantine"
    WHERE "runNo" ${isAmong(listed)} AND ${unindexed}"cause" IN ('operator', 'ancestor') ORDER BY "Quarantine"."cause" DESC`,
  put: prepared`${given("runNo", "cause", "detail", "at", "actor")}
    INSERT INTO "Quarantine" ("runNo", "cause", "detail", "at", "actor")
    SELECT "runNo", "cause", "detail", "at", "actor" FROM given WHERE TRUE
    ON CONFLICT ("runNo", "cause") DO UPDATE SET "detail" = excluded."detail", "at" = excluded."at", "actor" = excluded."actor"`,
  drop: prepared`DELETE FROM "Quarantine" WHERE "runNo" ${isAmong(listed)} AND ${unindexed}"cause" = 'ancestor'`
}

/** A damaged `detail` must not keep a run from being resumed or cancelled. */
export const parseDetail = (detail: string): Partial<QuarantineDetail> => {
  try {
    return { ...(JSON.parse(detail) as QuarantineDetail) }
  } catch {
    return {}
  }
}

/** The id of the run that the `detail` of an `ancestor` cause names. */
export const heldThrough = (detail: string): string | undefined => parseDetail(detail).through

/** The hold that each of these runs passes to its descendants. A hold from an ancestor wins over the run's own. */
const findHolds = async (sql: Sql, runNos: Iterable<number>) =>
  new Map((await statements.holds.query<Hold>(sql, [...new Set(runNos)])).map((hold) => [hold.runNo, hold]))

const ancestorCause = (runNo: number, { runId, detail, at, actor }: Hold) => {
  const { message = "", through = runId } = parseDetail(detail)
  return [runNo, "ancestor", JSON.stringify({ message, through } satisfies QuarantineDetail), at, actor]
}

/** Holds each run for as long as the other run of its pair is held by an operator. */
export const holdThrough = async (
  sql: Sql,
  pairs: ReadonlyArray<readonly [runNo: number, ancestorNo: number]>,
  at: number,
  news: News
): Promise<void> => {
  const holds = await findHolds(
    sql,
    pairs.map(([, ancestorNo]) => ancestorNo)
  )
  const held = pairs.filter(([, ancestorNo]) => holds.has(ancestorNo))
  const runNos = held.map(([runNo]) => runNo)
  await statements.put.query(
    sql,
    held.map(([runNo, ancestorNo]) => ancestorCause(runNo, holds.get(ancestorNo)!))
  )
  await enterQuarantine(sql, runNos, at, news)
}

/** Call it once the operator's quarantine of this locked run is stored. */
export const holdDescendants = async (sql: Sql, rootNo: number, at: number, news: News): Promise<void> => {
  const open = (await findDescendants(sql, rootNo, { lock: true })).filter(({ isOpen }) => isOpen)
  await holdThrough(
    sql,
    open.map(({ no }) => [no, rootNo]),
    at,
    news
  )
}

/** What becomes of the descendants that a run holds, once it holds them no longer. */
export const planRelease = (descendants: ReadonlyArray<Descendant>, rootId: string) => {
  /** For each run, the highest run from the root's children down to itself that an operator holds. */
  const holders = new Map<number, number>()
  const released: Array<Descendant> = []
  const heldByOthers: Array<readonly [runNo: number, ancestorNo: number]> = []
  for (const run of descendants) {
    const holder = holders.get(run.parentNo)
    if (holder !== undefined || run.hasOperatorHold) holders.set(run.no, holder ?? run.no)
    if (run.ancestorHold === null || (heldThrough(run.ancestorHold) ?? rootId) !== rootId) continue
    if (holder === undefined) released.push(run)
    else heldByOthers.push([run.no, holder])
  }
  return { released, heldByOthers, freed: released.filter(({ hasOwnCause }) => !hasOwnCause) }
}

/** Call it when a resume has lifted the operator's quarantine of this locked run. It is no consent to retry their failures. */
export const releaseDescendants = async (
  sql: Sql,
  root: { readonly no: number; readonly id: string },
  at: number,
  news: News
): Promise<void> => {
  const { released, heldByOthers, freed } = planRelease(await findDescendants(sql, root.no, { lock: true }), root.id)
  await statements.drop.query(
    sql,
    released.map(({ no }) => no)
  )
  for (const { no } of released) news.changed.add(no)
  await holdThrough(sql, heldByOthers, at, news)
  const runNos = freed.map(({ no }) => no)
  await leaveQuarantine(sql, runNos, at, news)
  await releaseItems(sql, runNos, news)
}

/**
 * A run that an operator held has ended without a resume, as when it lost its parent's race. Nobody has said that the runs
 * which outlive it may go on, so the highest of them get the operator's quarantine as their own.
 */
export const passHoldOn = async (sql: Sql, hold: Hold, at: number, news: News): Promise<void> => {
  const descendants = await findDescendants(sql, hold.runNo, { lock: true })
  const { released } = planRelease(descendants, hold.runId)
  if (released.length === 0) return
  const isCovered = new Set<number>()
  const candidates = new Set(released)
  const highest = descendants.filter((run) => {
    const isBelowOne = isCovered.has(run.parentNo)
    if (isBelowOne || candidates.has(run)) isCovered.add(run.no)
    return !isBelowOne && candidates.has(run) && !run.hasOperatorHold
  })
  const { message: reason = "" } = parseDetail(hold.detail)
  const message = `${reason} (Given for the run ${JSON.stringify(hold.runId)}, which led to this one and has since ended.)`
  const detail = JSON.stringify({ message } satisfies QuarantineDetail)
  await statements.put.query(
    sql,
    highest.map(({ no }) => [no, "operator", detail, hold.at, hold.actor])
  )
  await releaseDescendants(sql, { no: hold.runNo, id: hold.runId }, at, news)
}
