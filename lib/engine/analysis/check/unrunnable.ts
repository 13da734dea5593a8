/**
 * Looks for flows that cannot run, inside an engine that is serving. Nobody asked for it, so it must leave no trace.
 */
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Graph from "../../../flow/Graph.ts"
import { makeTrialBuild } from "../../runtime/code/trialBuilds.ts"
import type { Environment } from "../../runtime/Environment.ts"
import { checkFlows } from "./flows.ts"

export const findUnrunnable = Effect.fnUntraced(function* (env: Environment) {
  const loadedCode = env.registry.current
  const plan = makeTrialBuild(Graph.build)
  // With services, a schema could look a made-up value up in the user's database.
  const services = Context.empty()
  // A search of all the code that bodies can reach would hold up the runs, and is left to `signalbox check`.
  const { unimplemented, refused } = yield* checkFlows(env, undefined, { plan, search: () => [], services })
  // Code that has been replaced meanwhile loses its implementations as its Layer closes.
  if (loadedCode.isRetired) return []
  // In a fleet, a flow that is only met in a plan may have its actions on another worker.
  const isOurs = (flow: string) => !env.cluster.isShared || env.registry.named().some(({ _tag }) => _tag === flow)
  return [...refused, ...unimplemented.filter(({ flow }) => isOurs(flow))]
})
