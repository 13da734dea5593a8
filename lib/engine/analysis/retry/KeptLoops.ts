/**
 * The loops that a retry keeps. Their finished items are copied unread. Each open item gets a `RetryPlan` of its own,
 * so the rules for a round's steps decide which of its steps run again.
 */
import * as Effect from "effect/Effect"
import { itemId, itemIndexIn } from "../../../plan/itemIds.ts"
import type { ItemRows } from "../../../store/commands/retry.ts"
import {
  aboutLoop,
  isAmongRanges,
  type ItemPlace,
  type LoopProgress,
  withoutIndex
} from "../../../store/loops/model.ts"
import { addressAt } from "../../../store/loops/moves.ts"
import { locate } from "../../../store/loops/planned.ts"
import type { Spared } from "../../../store/loops/related.ts"
import { asSeenBy } from "../../runtime/changedCode/editedSteps.ts"
import { divideRows } from "../../runtime/round/itemRows.ts"
import type { Round } from "../../runtime/round/Round.ts"
import { itemCountsOf, LoopMoves } from "../adopt/loops.ts"
import type { BegunLoop, BegunWork } from "../adopt/record.ts"
import { RetryPlan } from "./RetryPlan.ts"
import { recordOf, type Source } from "./source.ts"

interface KeptLoop {
  /** The plan of the round, or of the item, that it is in. */
  readonly holder: RetryPlan
  readonly work: BegunWork
  readonly loop: BegunLoop
  /** What the new run begins with. */
  readonly progress: LoopProgress
}

const noFiles = { exist: false, areUnfit: false }
const lastNo = 2 ** 31 - 1

const loopsKeptBy = (plan: RetryPlan) =>
  plan.source.record.begun.filter((work) => work.loop && (plan.isKept(work) || plan.goesOn(work)))

export class KeptLoops {
  readonly moves: LoopMoves
  readonly loops: Array<KeptLoop> = []
  /** The plans of the open items, at any depth. */
  readonly items: Array<RetryPlan> = []
  /** The finished items that were chosen to run again. */
  readonly #reopened: Array<ItemPlace> = []
  /** What the round and its open items had begun, by address. */
  readonly #begun = new Map<string | undefined, readonly [RetryPlan, BegunWork]>()

  private constructor(readonly top: RetryPlan) {
    const { before, after, graph, targets } = top.source
    const kept = loopsKeptBy(top).map((work) => [work.nodeId!, targets.get(work)!] as const)
    this.moves = new LoopMoves(before, after, graph, kept)
  }

  static of(top: RetryPlan): Effect.Effect<KeptLoops> {
    const kept = new KeptLoops(top)
    return Effect.as(Effect.setContext(kept.#follow(), top.source.code.services), kept)
  }

  /** The round's plan, and then those of the open items. */
  get plans(): ReadonlyArray<RetryPlan> {
    return [this.top, ...this.items]
  }

  get spared(): Spared {
    const { run, round } = this.top.source
    const kept = new Set(this.loops.map(({ loop }) => loop.recorded.no))
    const has: Spared["has"] = (at) => at.runNo === run.no && at.round === round.address.ordinal && kept.has(at.loopNo)
    return { has, but: this.#reopened }
  }

  /** Whether the new run may come to this address in an item, with no record of what was done there. */
  mayRepeat(address: string): boolean {
    const [plan, work] = this.#innermostAt(address) ?? []
    if (!plan || !work) return true
    if (work.nodeId === address || !plan.goesOn(work)) return plan.isRepeated(work)
    const { progress } = this.loops.find((kept) => kept.work === work)!
    return !isAmongRanges(progress.finished, itemIndexIn(address, work.nodeId!))
  }

  /** What an open item had begun at this address, with that item's plan. */
  workAt(address: string | undefined) {
    const found = this.#begun.get(address)
    return found?.[0] === this.top ? undefined : found
  }

  /** The counts of the round's own loop at this address, as the new run finds it. */
  countsAt(nodeId: string | undefined) {
    const kept = this.loops.find(({ holder, work }) => holder === this.top && work.nodeId === nodeId)
    return kept && itemCountsOf({ ...kept.loop, recorded: { ...kept.loop.recorded, progress: kept.progress } })
  }

  /** The rows to copy: the finished items of the kept loops, and every loop that is inside a finished item. */
  get rowsToCopy(): ReadonlyArray<ItemRows> {
    if (this.loops.length === 0) return []
    const finished = this.loops.flatMap(({ loop: { recorded }, progress }) => {
      const ranges = [[aboutLoop.failures, aboutLoop.progress] as const, ...progress.finished]
      return ranges.map((range): ItemRows => [recorded.no, recorded.no + 1, ...range])
    })
    const rounds = [...this.top.source.round.withItems()]
    const known = rounds.flatMap(({ history }) => [...history.loops.keys()]).toSorted((a, b) => a - b)
    const between = known.map((no, at): ItemRows => [no + 1, known[at + 1] ?? lastNo, aboutLoop.failures, lastNo])
    return [...finished, ...between]
  }

  #innermostAt(address: string) {
    for (let end = address.length; end > 0; end = address.lastIndexOf(".", end - 1)) {
      const found = this.#begun.get(address.slice(0, end))
      if (found) return found
    }
    return undefined
  }

  #follow() {
    return Effect.gen({ self: this }, function* () {
      const holders = [this.top]
      for (const holder of holders) {
        for (const work of holder.source.record.begun) this.#begun.set(work.nodeId, [holder, work])
        for (const work of loopsKeptBy(holder)) {
          const loop = work.loop!
          const goesOn = holder.goesOn(work)
          const { failing = [] } = loop.recorded.progress
          const progress = goesOn ? yield* this.#reopenChosen(holder.source, loop) : loop.recorded.progress
          this.loops.push({ holder, work, loop, progress })
          // Of a loop whose failure stands, a replay enters only the item that failed it.
          for (const [index, round] of loop.items) {
            if (!goesOn && !failing.includes(index)) continue
            const plan = new RetryPlan(
              yield* this.#sourceOf(round, failing.includes(index)),
              noFiles,
              this.top.undone,
              !goesOn
            )
            holders.push(plan)
            this.items.push(plan)
          }
        }
      }
    })
  }

  /** Opens the finished item that the chosen step is in, if there is one. Gives the loop's progress without it. */
  #reopenChosen({ round, run }: Source, loop: BegunLoop): Effect.Effect<LoopProgress> {
    return Effect.gen({ self: this }, function* () {
      const { id, no, progress: recorded } = loop.recorded
      const { point } = this.top.source
      const progress = { ...recorded, failing: undefined }
      const index = itemIndexIn(point, id)
      if (!isAmongRanges(progress.finished, index)) return progress
      const { reader } = round.env
      const rows = yield* Effect.promise(() => reader.items(run.no, round.address.ordinal, no, [index, index + 1]))
      const item = round.addItem(round.loops.get(id)!, index, false, divideRows(rows))
      this.#reopened.push({ loopNo: no, itemNo: index })
      const hasFailed = item.history.nodes.get(itemId(id, index)) === "failed"
      return {
        ...progress,
        finished: withoutIndex(progress.finished, index),
        succeeded: progress.succeeded - (hasFailed ? 0 : 1),
        collected: progress.collected - (hasFailed ? 1 : 0)
      }
    })
  }

  /** A step of the template stands for that step in each item that has failed. */
  #chosenIn(round: Round, record: Source["record"], hasFailed: boolean) {
    const { point, before } = this.top.source
    const { position, indexes } = locate(before, point)
    const own = locate(before, itemId(round.item!.loop.recorded.id, round.item!.index)).indexes
    const address = indexes.length === 0 && hasFailed ? addressAt(before, position!, own) : point
    const root = itemId(round.item!.loop.recorded.id, round.item!.index)
    if (!`${address}.`.startsWith(`${root}.`)) return -1
    const inner = record.begun.find(({ loop, nodeId }) => loop && `${address}.`.startsWith(`${nodeId}.each.`))
    return record.positions.get(inner?.nodeId ?? address) ?? -1
  }

  #sourceOf(round: Round, hasFailed: boolean): Effect.Effect<Source> {
    return Effect.gen({ self: this }, function* () {
      const { moves, top } = this
      const record = yield* recordOf(round)
      const placeOf = (work: BegunWork) => moves.placeOf(work)
      return {
        ...top.source,
        round,
        record,
        before: asSeenBy(round, top.source.before),
        chosen: this.#chosenIn(round, record, hasFailed),
        targets: yield* moves.targetsOf(record),
        matched: { ...top.source.matched, found: new Map(), verdicts: moves.verdictsOf(record) },
        positionOf: moves.positionOf,
        placeOf,
        likelyPlaceOf: placeOf
      }
    })
  }
}
