/** A worker whose code does not fit a run passes it on, so its own misfit does not say what a command leads to. */
import * as Effect from "effect/Effect"
import { heldSince } from "../../../store/queries/adoption.ts"
import type { Core } from "../../runtime/Core.ts"
import { candidates } from "../../cluster/audience.ts"
import { type Consequences, nothingRuns } from "./model.ts"

/** Those that were up when the run was quarantined for its plan have all tried it. */
const mayFitElsewhere = async ({ fleet, owner, reader }: Core, runNo: number, flow: string) => {
  if (!fleet) return false
  await fleet.peers.refresh()
  const triedAt = (await heldSince(reader.client, runNo, "plan_changed")) ?? -Infinity
  return candidates(fleet.peers.all, { flow }).some(({ id, startedAt }) => id !== owner && startedAt > triedAt)
}

/** `found` is what this worker's code would do. */
export const inFleet = (core: Core, run: { readonly no: number; readonly flow: string }, found: Consequences) =>
  Effect.promise(async (): Promise<Consequences> => {
    if (found.cause !== "plan_changed" || !(await mayFitElsewhere(core, run.no, run.flow))) return found
    const message =
      `This server's code does not fit the run: ${found.message} If another worker's does, the run goes on there, ` +
      "with steps that this server cannot foresee. Otherwise it is quarantined."
    return { ...nothingRuns, outcome: "undecided", cause: "plan_changed", message, unseenFlows: [run.flow] }
  })
