/** A run's undos: those that have begun, and those that it would run or has yet to. */
import * as Effect from "effect/Effect"
import type { Principal } from "../../auth/Principal.ts"
import { findUndosAhead, mostUndosListed } from "../../engine/analysis/undosAhead.ts"
import { Database } from "../../store/database/Database.ts"
import { hasEnded, type Undoing } from "../../store/entries.ts"
import { findValue } from "../../store/queries/journal.ts"
import { query } from "../../store/queries/query.ts"
import { findQuarantine, type QuarantineRow, type RunRow } from "../../store/queries/runs.ts"
import { type BegunUndo, findBegunUndos, lastPlanRound } from "../../store/queries/undos.ts"
import { Reader } from "../../store/Reader.ts"
import { isDamagedRecord } from "../../store/records.ts"
import { authorise } from "../access/permissions.ts"
import { present } from "../present.ts"
import { requireRun } from "../search/runList.ts"
import { errorLine } from "../values/errors.ts"
import { maxBriefLength, showExit } from "../values/values.ts"

/** A page shows what it can of a damaged record, and says elsewhere that it is damaged. */
const unlessDamaged = <A>(read: Promise<ReadonlyArray<A>>) =>
  read.catch((error: unknown) => (isDamagedRecord(error) ? [] : Promise.reject(error as Error)))

/** The undos that have begun: all of them, or those that `ownRounds` run. */
export const begunUndos = (run: RunRow, ownRounds?: ReadonlyArray<number>) =>
  query((client) => unlessDamaged(findBegunUndos(client, run, ownRounds)))

const stateOf = ({ undone }: BegunUndo, run: RunRow, quarantine: ReadonlyArray<QuarantineRow>) => {
  if (undone) return undone.how === "ran" ? "undone" : "skipped"
  return hasEnded(run.status) || quarantine.some(({ cause }) => cause === "undo_failed") ? "failed" : "undoing"
}

const showBegun = (undo: BegunUndo, run: RunRow, quarantine: ReadonlyArray<QuarantineRow>) => {
  const { ownRound: id, round, node, action, undoAction, undone } = undo
  const state = stateOf(undo, run, quarantine)
  return present({ id, round, node, action, undoAction, state, skippedBy: undone?.by })
}

/** What a run's page says while the run is undoing. */
export const findUndoing = Effect.fnUntraced(function* (run: RunRow, quarantine: ReadonlyArray<QuarantineRow>) {
  if (run.undoAfter === null || hasEnded(run.status)) return undefined
  const [current] = (yield* begunUndos(run, [run.round])).filter(({ undone }) => !undone)
  const kept =
    run.undoEndsAs === "failed" ? yield* findValue(run.no, run.undoAfter + 1, 0, "exit", maxBriefLength) : undefined
  return present({
    endsAs: run.undoEndsAs as NonNullable<Undoing["ending"]>["status"],
    error: kept && errorLine(showExit(kept, maxBriefLength)),
    current: current && showBegun(current, run, quarantine)
  })
})

export const listUndos = Effect.fnUntraced(function* (run: RunRow) {
  const quarantine = yield* findQuarantine(run.no)
  const begun = yield* begunUndos(run)
  const ahead = hasEnded(run.status)
    ? []
    : yield* Database.use(({ client }) => Effect.promise(() => unlessDamaged(findUndosAhead(new Reader(client), run))))
  const items = [
    ...begun.slice(-mostUndosListed).map((undo) => showBegun(undo, run, quarantine)),
    ...ahead.slice(0, mostUndosListed).map((undo) => present({ ...undo, state: "owed" as const }))
  ]
  return { items, earlier: Math.max(0, begun.length - mostUndosListed), hasMore: ahead.length > mostUndosListed }
})

export const getUndos = (principal: Principal, id: string) =>
  Effect.andThen(authorise(principal, "read runs"), Effect.flatMap(requireRun(id), listUndos))

/** Each undo has a round of its own, but people know it by the round that it undoes. This gives events and spans that one. */
export const inPlanRounds = Effect.fnUntraced(function* <Item extends { readonly id: string; readonly round?: number }>(
  run: RunRow,
  items: ReadonlyArray<Item>
) {
  const last = lastPlanRound(run)
  const own = [...new Set(items.flatMap(({ round = 0 }) => (round > last ? [round] : [])))]
  const undone = new Map((own.length > 0 ? yield* begunUndos(run, own) : []).map((undo) => [undo.ownRound, undo.round]))
  return items.map((item): Item & { readonly inUndo?: boolean } =>
    (item.round ?? 0) > last ? { ...item, round: undone.get(item.round!) ?? last, inUndo: true } : item
  )
})
