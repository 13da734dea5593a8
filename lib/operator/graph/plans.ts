/** Stored plans. A digest names one plan for ever, so each is read and checked once, and kept while it is in use. */
import * as Effect from "effect/Effect"
import { Database } from "../../store/database/Database.ts"
import type { StoredPlan } from "../../store/entries.ts"
import { nodeIds } from "../../store/history.ts"
import { findPlan, findPlanEntries } from "../../store/queries/journal.ts"
import { Placements } from "./placements.ts"
import { readPlan, readPlanEntry } from "../values/stored.ts"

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

/** Gives a way to name the node of any entry of these rounds, from the position that the entry holds. */
export const nodeNamer = Effect.fnUntraced(function* (runNo: number, rounds: Iterable<number>) {
  const known = new Map<
    number,
    { plans: Array<{ seq: number; plan: KnownPlan | undefined }>; placements: Placements }
  >()
  for (const round of new Set(rounds)) {
    const { plans, placements } = known.set(round, { plans: [], placements: new Placements() }).get(round)!
    for (const row of yield* findPlanEntries(runNo, round)) {
      if (row.kind === "plan")
        plans.push({ seq: row.seq, plan: yield* loadPlan(readPlanEntry(row.data)?.digest ?? "") })
      else placements.add(row, plans.at(-1)?.plan)
    }
  }
  return (round: number, seq: number, { key, parent = key, node = -1 }: Placed) => {
    const { plans, placements } = known.get(round) ?? {}
    return placements?.nodeOf(seq, parent, plans?.findLast((generation) => generation.seq < seq)?.plan?.ids[node])
  }
})

export type NodeNamer = Effect.Success<ReturnType<typeof nodeNamer>>
