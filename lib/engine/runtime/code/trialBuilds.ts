/** Builds plans for made-up payloads inside a live engine, so they must neither print nor hang. */
import { Console } from "node:console"
import { Writable } from "node:stream"
import { createContext, runInContext } from "node:vm"
import type * as Flow from "../../../flow/Flow/model.ts"
import type { Graph } from "../../../flow/Graph.ts"
import { buildUnguarded } from "../../../flow/graph/build.ts"

/** For each flow. A body may take long, or never end, on a payload that no real run would have. */
const usualPatienceMillis = 250

const timedOut = "ERR_SCRIPT_EXECUTION_TIMEOUT"

/** Whether a trial was cut off, which says nothing about the body. */
export const isOutOfTime = (thrown: unknown): boolean => (thrown as { code?: unknown } | undefined)?.code === timedOut

type Build = (flow: Flow.Any, payload: unknown) => Graph

/** Gives a build that prints nothing, and throws once a flow has used up its time. `rebuild` runs if the body has ended. */
export const makeTrialBuild = (rebuild?: Build, patienceMillis = usualPatienceMillis): Build => {
  const spent = new Map<Flow.Any, number>()
  const timed = createContext()
  const silent = new Console(new Writable({ write: (_chunk, _encoding, done) => done() }))

  return (flow, payload) => {
    const [before, began, { console }] = [spent.get(flow) ?? 0, performance.now(), globalThis]
    const timeout = Math.floor(patienceMillis - before)
    if (timeout < 1) throw Object.assign(new RangeError("There is no time left for this flow"), { code: timedOut })
    // The guard may use the inspector, which must not be cut off halfway.
    timed.build = () => buildUnguarded(flow, payload)
    // What a body prints of a made-up payload would pass for a real run's.
    globalThis.console = silent
    try {
      const graph = runInContext("build()", timed, { timeout }) as Graph
      return rebuild ? rebuild(flow, payload) : graph
    } finally {
      globalThis.console = console
      spent.set(flow, before + performance.now() - began)
    }
  }
}
