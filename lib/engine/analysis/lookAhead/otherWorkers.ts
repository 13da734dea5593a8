/** If this worker's code does not fit a run, another worker's may. The preview then cannot say what will happen. */
import * as Effect from "effect/Effect"
import { heldSince } from "../../../store/queries/adoption.ts"
import type { Environment } from "../../runtime/Environment.ts"
import { candidates } from "../../cluster/audience.ts"
import { type Consequences, nothingRuns } from "./model.ts"

/** Every worker that was up when the run was quarantined has tried it already, so only a newer one may fit. */
const mayFitElsewhere = async ({ cluster, workerId, reader }: Environment, runNo: number, flow: string) => {
  await cluster.refreshPeers()
  const triedAt = (await heldSince(reader.client, runNo, "plan_changed")) ?? -Infinity
  return candidates(cluster.peers(), { flow }).some(({ id, startedAt }) => id !== workerId && startedAt > triedAt)
}

/** `found` is what this worker's code would do. */
export const withOtherWorkers = (
  env: Environment,
  run: { readonly no: number; readonly flow: string },
  found: Consequences
) =>
  Effect.promise(async (): Promise<Consequences> => {
    if (found.cause !== "plan_changed" || !(await mayFitElsewhere(env, run.no, run.flow))) return found
    const message =
      `This server's code does not fit the run: ${found.message} If another worker's does, the run goes on there, ` +
      "with steps that this server cannot foresee. Otherwise it is quarantined."
    return { ...nothingRuns, outcome: "undecided", cause: "plan_changed", message, unseenFlows: [run.flow] }
  })
