/** Stored plans. A digest names one plan for ever, so each is read and checked once, and kept while it is in use. */
import * as Effect from "effect/Effect"
import { itemId } from "../../plan/itemIds.ts"
import { Database } from "../../store/database/Database.ts"
import { nodeIds } from "../../store/history.ts"
import type { MaybeInItem } from "../../store/loops/model.ts"
import { findPlan, findPlanEntries } from "../../store/queries/journal.ts"
import { findLoopEntry } from "../../store/queries/loops.ts"
import { type BegunLoop, Generations, type KnownPlan } from "./Generations.ts"
import { Placements } from "./placements.ts"
import { readLoopEntry, readPlan, readPlanEntry } from "../values/stored.ts"

export type { KnownPlan }

const mostNodes = 100_000
const mostPlans = 200
const kept = new WeakMap<Database["Service"], Map<string, KnownPlan>>()

export const noPlan: KnownPlan = { digest: "", nodes: [], edges: [], ids: [] }

/** Gives nothing for a plan that is missing or damaged. */
export const loadPlan = Effect.fnUntraced(function* (digest: string) {
  const database = yield* Database
  const plans = kept.get(database) ?? kept.set(database, new Map()).get(database)!
  let plan = plans.get(digest)
  if (plan === undefined) {
    const stored = readPlan((yield* findPlan(digest))?.graph)
    if (stored === undefined) return undefined
    plan = { ...stored, digest, ids: nodeIds(stored) }
  }
  plans.delete(digest)
  plans.set(digest, plan)
  let nodes = [...plans.values()].reduce((total, { ids }) => total + ids.length, 0)
  for (const oldest of plans.values()) {
    if (oldest === plan || (nodes <= mostNodes && plans.size <= mostPlans)) break
    plans.delete(oldest.digest)
    nodes -= oldest.ids.length
  }
  return plan
})

interface Placed {
  readonly key: string
  readonly parent?: string
  readonly node?: number
}

interface NamedRow extends MaybeInItem {
  readonly round: number
  readonly seq: number | null
}

/** Gives a way to name the node of any of these entries, from the position that the entry holds. */
export const nodeNamer = Effect.fnUntraced(function* (runNo: number, rows: ReadonlyArray<NamedRow>) {
  const known = new Map<number, { generations: Generations; placements: Placements }>()
  for (const round of new Set(rows.map((row) => row.round))) {
    const [generations, placements] = [new Generations(), new Placements()]
    known.set(round, { generations, placements })
    for (const row of yield* findPlanEntries(runNo, round)) {
      if (row.kind === "plan") {
        const { digest = "", loops } = readPlanEntry(row.data) ?? {}
        generations.add(row.seq, (yield* loadPlan(digest)) ?? noPlan, loops)
      } else placements.add(row, generations.all.at(-1)?.plan)
    }
  }

  const loops = new Map<string, BegunLoop | undefined>()
  const loopKey = ({ round, loopNo }: NamedRow) => `${round} ${loopNo}`
  for (const row of rows) {
    const { round, loopNo } = row
    if (!loopNo || loops.has(loopKey(row))) continue
    const entry = readLoopEntry((yield* findLoopEntry({ runNo, round }, loopNo))?.data)
    loops.set(loopKey(row), known.get(round)!.generations.loopOf(loopNo, entry))
  }

  return {
    ofStep: (row: NamedRow, { key, parent = key, node }: Placed) => {
      const [{ generations, placements }, loop] = [known.get(row.round)!, loops.get(loopKey(row))]
      if (row.loopNo) return loop && generations.addressOf(row.seq!, node, { loop, index: row.itemNo! })
      return placements.nodeOf(row.seq!, parent, generations.addressOf(row.seq!, node))
    },
    /** For the entry that begins a loop. */
    ofLoop: (row: NamedRow, id: string) => known.get(row.round)!.generations.moved(row.seq!, id),
    /** For an entry about a loop as a whole. */
    ofItem: (row: NamedRow, index: number) => {
      const loop = loops.get(loopKey(row))
      return loop && itemId(loop.id, index)
    }
  }
})

export type NodeNamer = Effect.Success<ReturnType<typeof nodeNamer>>
