/** A look for flows that cannot run, inside an engine that is serving, which nobody asked for and so must not notice. */
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import { Console } from "node:console"
import { Writable } from "node:stream"
import { createContext, runInContext } from "node:vm"
import type * as Flow from "../../../flow/Flow/model.ts"
import * as Graph from "../../../flow/Graph.ts"
import { buildUnguarded } from "../../../flow/graph/build.ts"
import type { Environment } from "../../runtime/Environment.ts"
import { checkFlows } from "./flows.ts"

/** For each flow. A body may take long, or never end, on a payload that no real run would have. */
const patienceMillis = 250

export const findUnrunnable = Effect.fnUntraced(function* (env: Environment) {
  const edition = env.registry.current
  const spent = new Map<Flow.Any, number>()
  const timed = createContext()
  const silent = new Console(new Writable({ write: (_chunk, _encoding, done) => done() }))

  const plan = (flow: Flow.Any, payload: unknown): Graph.Graph => {
    const [before, began, { console }] = [spent.get(flow) ?? 0, performance.now(), globalThis]
    const timeout = Math.floor(patienceMillis - before)
    if (timeout < 1) throw new RangeError("There is no time left for this flow")
    timed.build = () => buildUnguarded(flow, payload)
    // What a body prints of a made-up payload would pass for a real run's.
    globalThis.console = silent
    try {
      runInContext("build()", timed, { timeout })
      // The guard may use the inspector, which must not be cut off halfway. The body is now known to end.
      return Graph.build(flow, payload)
    } finally {
      globalThis.console = console
      spent.set(flow, before + performance.now() - began)
    }
  }

  // With services, a schema could look a made-up value up in the user's database.
  const services = Context.empty()
  // A search of all the code that bodies can reach would hold up the runs, and is left to `signalbox check`.
  const { unimplemented, refused } = yield* checkFlows(env, undefined, { plan, search: () => [], services })
  // Code that has been replaced meanwhile loses its implementations as its Layer closes.
  if (edition.isRetired) return []
  // In a fleet, a flow that is only met in a plan may have its actions on another worker.
  const isOurs = (flow: string) => !env.cluster.isShared || env.registry.named().some(({ _tag }) => _tag === flow)
  return [...refused, ...unimplemented.filter(({ flow }) => isOurs(flow))]
})
