/** Adds items to a round that has been read, one by one and only as they are asked for. */
import * as Effect from "effect/Effect"
import { itemId } from "../../plan/itemIds.ts"
import type { NodeState } from "../../store/entries.ts"
import { isAmongRanges, type ItemPlace, type LoopProgress, noProgress, unfinishedOf } from "../../store/loops/model.ts"
import { addressesAround, nodesOfItem } from "../../store/loops/planned.ts"
import { findItemEntries, findLoopEnds, findLoopEntry } from "../../store/queries/loops.ts"
import { noPlan } from "../graph/plans.ts"
import type { BegunLoop } from "../graph/Generations.ts"
import type { Round } from "../graph/round.ts"
import { groupBy } from "../groupBy.ts"
import { readLoopProgress } from "../values/stored.ts"

export interface Loop extends BegunLoop {
  readonly progress: LoopProgress
  /** When its latest item finished. */
  readonly progressAt: number | undefined
  /** Items begin in order, so those below this index have begun. */
  readonly begun: number
  /** Nothing more will happen in its unfinished items. */
  readonly isOver: boolean
}

export interface Item {
  readonly loop: Loop
  readonly index: number
}

export const placeOf = ({ loop, index }: Item): ItemPlace => ({ loopNo: loop.no, itemNo: index })

const hasSettled = (state: NodeState | undefined) => state !== undefined && state !== "running" && state !== "waiting"

/** The first `limit` items from `from` on that have begun, and have neither finished nor failed. */
export const openIndexes = ({ progress, begun }: Loop, from: number, limit: number): Array<number> => {
  const failing = new Set(progress.failing)
  const indexes: Array<number> = []
  for (const [first, until] of unfinishedOf(begun, progress)) {
    for (let index = Math.max(first, from); index < until && indexes.length < limit; index++) {
      if (!failing.has(index)) indexes.push(index)
    }
  }
  return indexes
}

/** A loop may have any number of items open. Reading more than this at each refresh would hold the server up. */
const mostOpenItems = 200

export class Loops {
  /** By address. */
  readonly known = new Map<string, Loop>()
  /** The `seq` of each item's first entry, or 0 if it has none, by the addresses of the items that have been read. */
  readonly firstSeqs = new Map<string, number>()

  constructor(readonly round: Round) {}

  get plan() {
    return this.round.history.plan ?? noPlan
  }

  /** The loop at an address, if it has begun. The item around it must have been read. */
  loopAt(id: string) {
    return Effect.gen({ self: this }, function* () {
      const { history, ended } = this.round
      const entry = history.loops.get(id)
      if (entry === undefined || this.known.has(id)) return this.known.get(id)
      const ends = yield* findLoopEnds(this.round, entry.no)
      const latest = ends.find(({ kind }) => kind === "progress")
      const progress = (latest && history.checked(readLoopProgress(latest.data))) ?? noProgress
      const begun = Math.max(progress.finished.at(-1)?.[1] ?? 0, ...ends.map(({ itemNo }) => itemNo + 1))
      // A failure that has reached the top of a round that has not ended suspends it, and the other items still wait.
      const isSuspended = [...addressesAround(this.plan, id)].every((node) => history.nodes.get(node.id) === "failed")
      const isOver = ended || (hasSettled(history.nodes.get(id)) && !isSuspended)
      return this.known.set(id, { ...entry, progress, progressAt: latest?.at, begun, isOver }).get(id)
    })
  }

  readItems(loop: Loop, indexes: ReadonlyArray<number>) {
    return Effect.gen({ self: this }, function* () {
      const { history } = this.round
      const unread = [...new Set(indexes)].filter((index) => !this.firstSeqs.has(itemId(loop.id, index)))
      for (const row of unread.length === 0 ? [] : yield* findItemEntries(this.round, loop.no, unread)) {
        const item = { loop, index: row.itemNo }
        if (!this.firstSeqs.has(itemId(loop.id, item.index))) this.firstSeqs.set(itemId(loop.id, item.index), row.seq)
        if (row.kind === "nodes") history.addStates(row, item)
        else if (row.kind === "loop") history.addLoop(row)
        else history.addAttempt(row, item)
      }
      for (const index of unread) {
        if (!this.firstSeqs.has(itemId(loop.id, index))) this.firstSeqs.set(itemId(loop.id, index), 0)
        if (!loop.isOver && !isAmongRanges(loop.progress.finished, index)) continue
        for (const id of nodesOfItem(this.plan, loop, index).ids) {
          if (!hasSettled(history.nodes.get(id))) history.nodes.set(id, "skipped")
        }
      }
    })
  }

  /** Reads the items that an address is in, outermost first. It stops at one that the round does not have. */
  readItemsAround(address: string) {
    return Effect.gen({ self: this }, function* () {
      const items: Array<Item> = []
      const line = [...addressesAround(this.plan, address)].toReversed()
      for (const [depth, { at, id }] of line.entries()) {
        if (this.plan.nodes[at]!.role !== "each") continue
        const loop = yield* this.loopAt(line[depth - 1]!.id)
        const index = Number(id.slice(id.lastIndexOf(".") + 1))
        if (loop === undefined || !(index < loop.total)) break
        yield* this.readItems(loop, [index])
        items.push({ loop, index })
      }
      return items
    })
  }

  /** The loop with this number, which may be in any item. */
  loopNumbered(no: number) {
    return Effect.gen({ self: this }, function* () {
      const known = [...this.round.history.loops.values()].find((loop) => loop.no === no)
      const row = known ? undefined : yield* findLoopEntry(this.round, no)
      const entry = known ?? (row && this.round.history.addLoop(row))
      if (entry === undefined) return undefined
      yield* this.readItemsAround(entry.id)
      return yield* this.loopAt(entry.id)
    })
  }

  /** Reads every loop that is in sight, with its first open and failing items, and the loops in those. */
  readOpenItems() {
    return Effect.gen({ self: this }, function* () {
      let room = mostOpenItems
      // The map grows while this goes through it.
      for (const id of this.round.history.loops.keys()) {
        const loop = (yield* this.loopAt(id))!
        const indexes = [...(loop.progress.failing ?? []), ...openIndexes(loop, 0, room)].slice(0, room)
        room -= indexes.length
        yield* this.readItems(loop, indexes)
      }
    })
  }

  /** Reads the items that some entries belong to. The round's own are passed over. */
  readPlaces(places: ReadonlyArray<{ readonly loopNo: number | null; readonly itemNo: number | null }>) {
    return Effect.gen({ self: this }, function* () {
      for (const [loopNo, ofLoop] of groupBy(places, (place) => place.loopNo)) {
        const loop = loopNo ? yield* this.loopNumbered(loopNo) : undefined
        if (loop)
          yield* this.readItems(
            loop,
            ofLoop.map(({ itemNo }) => itemNo!)
          )
      }
    })
  }
}
