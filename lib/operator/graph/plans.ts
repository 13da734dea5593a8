/** Stored plans. A digest names one plan for ever, so each is read and checked once, and kept while it is in use. */
import * as Effect from "effect/Effect"
import { idInItem, itemId } from "../../plan/itemIds.ts"
import { Database } from "../../store/database/Database.ts"
import type { StoredPlan } from "../../store/entries.ts"
import { nodeIds } from "../../store/history.ts"
import type { MaybeInItem } from "../../store/loops/model.ts"
import { findPlan, findPlanEntries } from "../../store/queries/journal.ts"
import { findLoopEntry } from "../../store/queries/loops.ts"
import { Placements } from "./placements.ts"
import { readLoopEntry, readPlan, readPlanEntry } from "../values/stored.ts"

export interface KnownPlan extends StoredPlan {
  readonly digest: string
  readonly ids: ReadonlyArray<string>
}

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
  const known = new Map<
    number,
    { plans: Array<{ seq: number; plan: KnownPlan | undefined }>; placements: Placements }
  >()
  for (const round of new Set(rows.map((row) => row.round))) {
    const { plans, placements } = known.set(round, { plans: [], placements: new Placements() }).get(round)!
    for (const row of yield* findPlanEntries(runNo, round)) {
      if (row.kind === "plan")
        plans.push({ seq: row.seq, plan: yield* loadPlan(readPlanEntry(row.data)?.digest ?? "") })
      else placements.add(row, plans.at(-1)?.plan)
    }
  }
  const plannedId = (round: number, seq: number, position: number) =>
    known.get(round)?.plans.findLast((generation) => generation.seq < seq)?.plan?.ids[position]

  const loops = new Map<string, { id: string; plannedId: string } | undefined>()
  const loopKey = ({ round, loopNo }: NamedRow) => `${round} ${loopNo}`
  for (const row of rows) {
    const { round, loopNo } = row
    if (!loopNo || loops.has(loopKey(row))) continue
    const entry = readLoopEntry((yield* findLoopEntry({ runNo, round }, loopNo))?.data)
    loops.set(loopKey(row), entry && { id: entry.id, plannedId: plannedId(round, loopNo, entry.node) ?? entry.id })
  }

  return {
    ofStep: (row: NamedRow, { key, parent = key, node = -1 }: Placed) => {
      const [id, loop] = [plannedId(row.round, row.seq!, node), loops.get(loopKey(row))]
      if (row.loopNo) return loop && id && idInItem(loop, row.itemNo!, id)
      return known.get(row.round)?.placements.nodeOf(row.seq!, parent, id)
    },
    /** For an entry about a loop as a whole. */
    ofItem: (row: NamedRow, index: number) => {
      const loop = loops.get(loopKey(row))
      return loop && itemId(loop.id, index)
    }
  }
})

export type NodeNamer = Effect.Success<ReturnType<typeof nodeNamer>>
