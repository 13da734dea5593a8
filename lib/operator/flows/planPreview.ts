/** The plan that a payload would have, drawn before any run starts. */
import * as Effect from "effect/Effect"
import type { Principal } from "../../auth/Principal.ts"
import type { PlanProblem, Preview } from "../../engine/analysis/planPreview.ts"
import { Previews } from "../../engine/analysis/Previews.ts"
import { nodeIds } from "../../store/history.ts"
import { authorise } from "../access/permissions.ts"
import { requireFlow } from "./flows.ts"
import { showEdges, showNode } from "../graph/graph.ts"
import { noPlan } from "../graph/plans.ts"
import { present } from "../present.ts"
import { type Copying, fillSecrets } from "../secrets/fillSecrets.ts"

export const previewPlan = Effect.fnUntraced(function* (principal: Principal, name: string, request: Copying) {
  yield* authorise(principal, "start runs")
  const previews = yield* Previews
  const {
    plan = noPlan,
    concurrency,
    problems
  } = yield* fillSecrets(yield* requireFlow(name), request).pipe(
    Effect.flatMap(({ payload }) => previews.previewPlan(name, payload)),
    Effect.catchIf(
      (refusal) => refusal.kind === "invalid",
      ({ code, message }) =>
        Effect.succeed<Preview>({
          problems: [{ source: "payload", severity: "error", code, message } satisfies PlanProblem]
        })
    )
  )
  const drawn = { ...plan, ids: nodeIds(plan) }
  const nodes = plan.nodes.map((_, position) =>
    present({ ...showNode(drawn, position, "pending"), concurrency: concurrency?.get(position) })
  )
  return { round: 0, flow: name, nodes, edges: showEdges(drawn), problems }
})
