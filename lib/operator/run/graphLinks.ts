/** The places in a graph that a run's page leads to: its failure, and its parent's node. */
import * as Effect from "effect/Effect"
import { findNodeOfChild } from "../../store/queries/journal.ts"
import { query } from "../../store/queries/query.ts"
import { type RunRow, runsByNo } from "../../store/queries/runs.ts"
import { lastPlanRound } from "../../store/queries/undos.ts"
import { failedWithin } from "../loops/itemStates.ts"
import { addressesWith } from "../loops/drawing.ts"
import { type Item, Loops } from "../loops/Loops.ts"
import { present } from "../present.ts"
import { readRound } from "../graph/round.ts"
import { begunUndos } from "./undos.ts"

/** The node whose failure ended the run, and never one that a catch or a join recovered from. */
export const findFailure = Effect.fnUntraced(function* (run: RunRow) {
  const round = lastPlanRound(run)
  const loops = new Loops(yield* readRound(run, round))
  const { nodes } = loops.plan
  const items: Array<Item> = []
  let [ids, at]: [ReadonlyArray<string>, number | undefined] = [loops.plan.ids, undefined]
  for (;;) {
    at = failedWithin(nodes, at, (position) => loops.round.history.nodes.get(ids[position]!) === "failed")
    const loop = yield* loops.loopAt(ids[at ?? -1] ?? "")
    const index = loop?.progress.failing?.[0]
    if (loop === undefined || index === undefined || items.at(-1)?.loop === loop) break
    yield* loops.readItems(loop, [index])
    items.push({ loop, index })
    ids = addressesWith(loops.plan, items)
  }
  return present({ round, node: ids[at ?? -1], action: nodes[at ?? -1]?.action })
})

export const findParentPlace = Effect.fnUntraced(function* ({ no, parentNo, parentRound }: RunRow) {
  if (parentNo === null || parentRound === null) return undefined
  const node = yield* findNodeOfChild(parentNo, parentRound, no)
  const parent = (yield* query((client) => runsByNo(client, [parentNo]))).get(parentNo)
  const [undo] = parent ? yield* begunUndos(parent, [parentRound]) : []
  return present({ round: undo?.round ?? parentRound, node: typeof node === "string" ? node : undefined })
})
