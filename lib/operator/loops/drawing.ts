/** Draws each loop once: with the states of one chosen item, or with its counts and what its open items are at. */
import * as Effect from "effect/Effect"
import { itemId } from "../../plan/itemIds.ts"
import { countsOf } from "../../store/loops/model.ts"
import { nodesOfItem } from "../../store/loops/planned.ts"
import { countWaitingItems } from "../../store/queries/loops.ts"
import type { ShownState } from "../graph/nodeStates.ts"
import type { KnownPlan } from "../graph/plans.ts"
import { present } from "../present.ts"
import { mostPressingFirst, type NodeStates, standingOf } from "./itemStates.ts"
import { type Item, type Loop, openIndexes } from "./Loops.ts"

/** The address of each node when these items stand in for their templates. */
export const addressesWith = (plan: KnownPlan, items: ReadonlyArray<Item>): ReadonlyArray<string> => {
  if (items.length === 0) return plan.ids
  const ids = [...plan.ids]
  for (const { loop, index } of items) {
    const item = nodesOfItem(plan, loop, index)
    item.ids.forEach((id, offset) => (ids[item.first + offset] = id))
  }
  return ids
}

/** For each node of a template that no item stands in for: the position of the outermost such loop around it. */
const templatesIn = ({ nodes }: KnownPlan, ids: ReadonlyArray<string>, items: ReadonlyArray<Item>) => {
  const chosen = new Set(items.map(({ loop }) => loop.id))
  const loopOf = new Map<number, number>()
  for (let position = nodes.length - 1; position >= 0; position--) {
    const { role, parent = -1 } = nodes[position]!
    const loop = loopOf.get(parent) ?? (role === "each" && !chosen.has(ids[parent]!) ? parent : undefined)
    if (loop !== undefined) loopOf.set(position, loop)
  }
  return loopOf
}

const openCount = ({ begun, progress }: Loop) =>
  Math.max(0, begun - progress.succeeded - progress.collected - (progress.failing?.length ?? 0))

/** The open items that have been read, and the first that has not. */
const readOpenOf = ({ loops }: NodeStates, loop: Loop) => {
  const read: Array<number> = []
  for (let [next] = openIndexes(loop, 0, 1); next !== undefined; [next] = openIndexes(loop, next + 1, 1)) {
    if (!loops.firstSeqs.has(itemId(loop.id, next))) return { read, firstUnread: next }
    read.push(next)
  }
  return { read, firstUnread: undefined }
}

/** An item with an unknown outcome waits for a person. */
export const countItems = Effect.fnUntraced(function* (states: NodeStates, loop: Loop) {
  const { round } = states.loops
  const open = loop.isOver ? 0 : openCount(loop)
  let waiting = open
  if (open > 0 && !round.parked) {
    const { read, firstUnread } = readOpenOf(states, loop)
    const others = firstUnread === undefined ? 0 : yield* countWaitingItems(round, loop.no, firstUnread)
    waiting = read.filter((index) => standingOf(states, { loop, index }).state !== "running").length + others
  }
  return present({ ...countsOf(loop), running: Math.max(0, open - waiting), waiting })
})

/** The states that the open and failing items of a loop have at each position, at any depth. */
const tallyOpenItems = (states: NodeStates, outermost: Loop) => {
  const { loops, stateOf } = states
  const tally = new Map<number, Array<ShownState>>()
  let isWhole = true
  const queue = [outermost]
  for (const loop of queue) {
    const { read, firstUnread } = readOpenOf(states, loop)
    isWhole &&= firstUnread === undefined
    for (const index of [...read, ...(loop.progress.failing ?? [])]) {
      const { ids, first } = nodesOfItem(loops.plan, loop, index)
      const hasFailed = loop.progress.failing?.includes(index)
      ids.forEach((id, offset) => {
        const [position, state, inner] = [first + offset, stateOf(id), loops.known.get(id)]
        if (inner) queue.push(inner)
        // An item that goes on has recovered from its failures.
        if (state === "failed" && !hasFailed) return
        ;(tally.get(position) ?? tally.set(position, []).get(position)!).push(state)
      })
    }
  }
  return { tally, isWhole }
}

export interface LoopFacts {
  readonly concurrency?: number
  readonly counts?: Effect.Success<ReturnType<typeof countItems>>
  readonly shownItem?: number
  readonly itemsHere?: number
}

/** The state of each node, and what more there is to say of the loops and their templates, by position. */
export const drawLoops = Effect.fnUntraced(function* (
  states: NodeStates,
  ids: ReadonlyArray<string>,
  items: ReadonlyArray<Item>
) {
  const { loops, stateOf } = states
  const shown = ids.map(stateOf)
  const facts = new Map<number, LoopFacts>()
  const tallies = new Map<number, ReturnType<typeof tallyOpenItems>>()
  for (const [position, id] of loops.known.size === 0 ? [] : ids.entries()) {
    const loop = loops.known.get(id)
    if (loop === undefined) continue
    const shownItem = items.find((item) => item.loop === loop)?.index
    facts.set(position, present({ concurrency: loop.concurrency, counts: yield* countItems(states, loop), shownItem }))
    if (shownItem === undefined && loop.total > 0) tallies.set(position, tallyOpenItems(states, loop))
  }
  const templates = templatesIn(loops.plan, ids, items)
  for (const [position, loop] of templates) {
    const open = tallies.get(loop)
    const here = open?.tally.get(position) ?? []
    const state = mostPressingFirst.find((each) => here.includes(each))
    const isUnused = shown[loop] !== "pending" && shown[loop] !== "running" && shown[loop] !== "waiting"
    shown[position] = state ?? (open ? "per_item" : isUnused ? "skipped" : "pending")
    if (state && open!.isWhole) facts.set(position, { itemsHere: here.filter((each) => each === state).length })
  }
  return { states: shown, facts, templates }
})
