/** Gives a `forEach` its record: begins the loop or finds it again, and opens and closes a round for each item. */
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import type { ItemRecord, LoopRecord } from "../../../flow/FlowRuntime/loops.ts"
import type { GraphNode } from "../../../flow/graph/model.ts"
import { digestJson } from "../../../plan/digest.ts"
import { firstOutside, isAmongRanges, loopIdentity, noProgress } from "../../../store/loops/model.ts"
import { isDamagedRecord } from "../../../store/records.ts"
import { failsOnDamage, misfitOf } from "../changedCode/rehearse.ts"
import { keepStaleAnswers } from "../questions/staleAnswers.ts"
import { rejoin } from "../round/carried.ts"
import { findDamage, unfinishedIrreversible } from "../round/checkRecord.ts"
import { cutOffWork } from "../round/cutOff.ts"
import { markUnknown } from "../round/ending.ts"
import { divideRows, type ItemRows } from "../round/itemRows.ts"
import { CurrentRound, type Loop, planChanged, type QuarantineReason, type Round } from "../round/Round.ts"
import { KeptResults } from "./keptResults.ts"
import { noteFailing, noteFinished } from "./progress.ts"
import { replayCacheOf } from "./replayCache.ts"

const begin = (round: Round, node: GraphNode, total: number, digest: string): Loop => {
  const { id, index, ast } = node
  const concurrency = ast._tag === "ForEach" && Number.isFinite(ast.concurrency) ? Number(ast.concurrency) : undefined
  const data = { node: index, id, total, digest, concurrency }
  const no = round.journal.noteLoop(data)
  return round.addLoop({ ...data, no, plannedId: (node.original ?? node).id, progress: noProgress })
}

const changedList = ({ recorded }: Loop, total: number): QuarantineReason =>
  planChanged(
    `The loop at ${recorded.id} has begun on a list of ${recorded.total}, and would now be given ` +
      `${total === recorded.total ? "other items" : `a list of ${total}`}. Its items are known by their place in the list.`
  )

/** Why a finished item cannot give its result again, if it cannot. */
const whyNotReplayed = (item: Round, node: GraphNode, exit: Exit.Exit<unknown, unknown> | undefined) => {
  if (exit && failsOnDamage(exit)) return undefined
  const subject = `Item ${item.item!.index} of the loop at ${node.id} has finished`
  if (!exit)
    return misfitOf(item, false) ?? planChanged(`${subject}, but would now go on to a step that it has not run.`)
  const failsLoop = Exit.isFailure(exit) && node.ast._tag === "ForEach" && node.ast.mode === "fail"
  return misfitOf(item, true) ?? (failsLoop ? planChanged(`${subject}, but would now fail the loop.`) : undefined)
}

const closeItem = (item: Round, node: GraphNode, exit: Exit.Exit<unknown, unknown> | undefined): boolean => {
  const { loop, index, isFinished } = item.item!
  const isChecked = item.top.checksFit && exit && !failsOnDamage(exit)
  const misfit = isFinished ? whyNotReplayed(item, node, exit) : isChecked ? misfitOf(item, true) : cutOffWork(item)
  if (misfit) item.halt(misfit)
  if (misfit || !exit || (isFinished && item.quarantine)) return false
  keepStaleAnswers(item)
  if (isFinished) item.waits.forgetOwn()
  else {
    markUnknown(item, unfinishedIrreversible(item, "completed"))
    item.waits.passOnOpen()
    noteFinished(item, exit)
  }
  for (const round of item.withItems()) {
    round.isOver = true
    round.waits.forgetNodes(round.nodes.ids)
  }
  loop.items.delete(index)
  return true
}

/** The run is let go if the store cannot be read, and its next drive tries again. */
const fetchItems = (round: Round, { recorded }: Loop, from: number, until: number) => {
  const { env, address, top } = round
  if (top.quarantine || (top.mode.kind === "drive" && top.isHalted)) return Effect.undefined
  const read = Effect.promise(() => env.reader.items(address.lease.runNo, address.ordinal, recorded.no, [from, until]))
  return Effect.catchDefect(Effect.map(read, divideRows), (defect) => {
    top.halt(isDamagedRecord(defect) ? unreadable(defect) : top.mode.kind === "drive" ? undefined : unchecked)
    return Effect.as(Effect.logWarning("The finished items of a loop could not be read", defect), undefined)
  })
}

const unchecked = planChanged("The finished items of a loop could not be read to check them. Resume to try again.")

const unreadable = ({ message }: Error): QuarantineReason => ({
  cause: "evidence_corrupt",
  message: `The run's record could not be read: ${message}`
})

const recordOf = (round: Round, loop: Loop, node: GraphNode, list: ReadonlyArray<unknown>): LoopRecord => {
  let fetched: ItemRows | undefined
  const open = (index: number): ItemRecord => {
    const isFinished = isAmongRanges(loop.recorded.progress.finished, index)
    const item = loop.items.get(index) ?? round.addItem(loop, index, isFinished, isFinished ? fetched : undefined)
    item.nodes.results.set(node.children[0]!.index, { item: list[index], index })
    const damage = isFinished ? findDamage(item) : undefined
    if (damage) item.halt(damage)
    const kept = item.keepsResults ? new KeptResults(item) : undefined
    const close: ItemRecord["close"] = (exit) => {
      const objection = kept?.objectionTo(exit)
      if (objection) item.halt(objection)
      return closeItem(item, node, exit)
    }
    return { enter: Context.add(CurrentRound, item), keptResultOf: kept?.of, close }
  }
  return {
    begun: [...loop.items.keys()].sort((a, b) => a - b),
    leftOut: round.top.stored.leftOut?.get(loop.recorded.no),
    replaysFirst: round.top.checksFit,
    cache: replayCacheOf(round, loop),
    nextUnfinished: (index) => firstOutside(loop.recorded.progress.finished, index),
    fetch: (from, until) => Effect.map(fetchItems(round, loop, from, until), (rows) => (fetched = rows) !== undefined),
    open,
    noteFailing: (indexes) => noteFailing(round, loop, indexes),
    abandon: () => round.abandonLoop(node.id)
  }
}

/** Gives `held` if the run must not go on, and nothing for a loop that is no part of the round's plan. */
export const openLoop = (round: Round, node: GraphNode, list: ReadonlyArray<unknown>) => {
  if (round.nodes.nodeAt(node.id) !== node) return undefined
  const digest = digestJson(list)
  const known = round.loops.get(node.id)
  if (known && known.recorded.digest !== digest) {
    round.halt(changedList(known, list.length))
    return "held"
  }
  // A call that has lost a race may be in an item that is no longer in memory, so the store must be asked.
  if (!round.item && round.nodes.plan!.nodes.some(({ kind }) => kind === "Race")) round.isWholeFamily = false
  const loop = known ?? begin(round, node, list.length, digest)
  loop.isReached = true
  rejoin(round, loopIdentity(loop.recorded.no))
  return recordOf(round, loop, node, list)
}
