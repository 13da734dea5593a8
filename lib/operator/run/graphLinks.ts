/** The places in a graph that a run's page leads to: its failure, and its parent's node. */
import * as Effect from "effect/Effect"
import { findChildNodes } from "../../store/queries/journal.ts"
import { query } from "../../store/queries/query.ts"
import { type RunRow, runsByNo } from "../../store/queries/runs.ts"
import { lastPlanRound } from "../../store/queries/undos.ts"
import { noPlan } from "../graph/plans.ts"
import { present } from "../present.ts"
import { readRound } from "../graph/round.ts"
import { begunUndos } from "./undos.ts"

/** The node whose failure ended the run, and never one that a catch or a join recovered from. */
export const findFailure = Effect.fnUntraced(function* (run: RunRow) {
  const round = lastPlanRound(run)
  const { history } = yield* readRound(run, round)
  const { nodes, ids } = history.plan ?? noPlan
  // Parents come after their children, and a catch's failure arm after what it protects, so this goes down the tree.
  let at: number | undefined
  for (let position = nodes.length - 1; position >= 0; position--) {
    if (nodes[position]!.parent === at && history.nodes.get(ids[position]!) === "failed") at = position
  }
  return present({ round, node: ids[at ?? -1], action: nodes[at ?? -1]?.action })
})

export const findParentPlace = Effect.fnUntraced(function* ({ no, parentNo, parentRound }: RunRow) {
  if (parentNo === null || parentRound === null) return undefined
  const [{ node } = { node: undefined }] = yield* findChildNodes(parentNo, parentRound, no)
  const parent = (yield* query((client) => runsByNo(client, [parentNo]))).get(parentNo)
  const [undo] = parent ? yield* begunUndos(parent, [parentRound]) : []
  return present({ round: undo?.round ?? parentRound, node: typeof node === "string" ? node : undefined })
})
