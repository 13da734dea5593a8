/** One interpretation: build the graph, check it, record it, and walk it. */
import * as Cause from "effect/Cause"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Option from "effect/Option"
import * as Node from "../../plan/Node.ts"
import { jsonBytes } from "../../plan/values.ts"
import { Implementations, Replacements } from "../Action/Implementations.ts"
import type * as Flow from "../Flow/model.ts"
import { FlowInstance } from "../FlowRuntime/instance.ts"
import { FlowRuntime } from "../FlowRuntime/port.ts"
import type { BuildOptions, Graph } from "../graph/model.ts"
import { InterpreterError, type Refuse, refusalsOf } from "./errors.ts"
import { pagesOf, surelyFitsPage } from "./pages.ts"
import { buildGraph, type Lookup, preflight } from "./preflight.ts"
import type { Walk } from "./Walk.ts"
import { makeDriver } from "./WalkDriver.ts"

/** What one walk came to: the root's value, and what became of each node. */
export interface Interpretation {
  readonly value: unknown
  readonly settled: ReadonlyMap<string, unknown>
  /** The typed failures that a catch or a join recovered from. */
  readonly failed: ReadonlyMap<string, unknown>
  readonly skipped: ReadonlyArray<string>
}

/** What a walk runs on. */
export type Services = FlowRuntime | FlowInstance | Implementations

export const driveGraph = Effect.fnUntraced(function* (graph: Graph, flowName: string, refuse: Refuse) {
  const services = yield* Effect.context<Services>()
  const table = Context.get(services, Implementations)
  const { builtIn, takeGraph, recordNode, nodeRecordBytes } = Context.get(services, FlowRuntime)
  const replacements = Context.get(services, Replacements)
  const lookup: Lookup = (tag) => replacements?.get(tag) ?? table.get(tag) ?? builtIn?.(tag)

  const refusal = preflight(graph, lookup, refuse)
  if (refusal) return yield* refusal
  if (recordNode || (takeGraph && !graph.nodes.every(surelyFitsPage))) {
    const pages = yield* Effect.catchDefect(
      Effect.sync(() => pagesOf(graph, flowName, refuse, nodeRecordBytes ?? (recordNode && jsonBytes))),
      (thrown) => (thrown instanceof InterpreterError ? Effect.fail(thrown) : Effect.die(thrown))
    )
    if (recordNode) yield* Effect.forEach(pages, recordNode, { discard: true })
  }
  const driver = yield* makeDriver(graph, lookup, refuse)
  return { value: yield* driver.run(), walk: driver.walk }
})

const interpretationOf = ({ value, walk }: { readonly value: unknown; readonly walk: Walk }): Interpretation => {
  const settled = new Map<string, unknown>()
  const failed = new Map<string, unknown>()
  const skipped: Array<string> = []
  for (const node of walk.graph.nodes) {
    const exit = walk.settledOf(node)?.exit
    if (!exit) skipped.push(node.id)
    else if (Exit.isSuccess(exit)) settled.set(node.id, exit.value)
    else Option.map(Cause.findErrorOption(exit.cause), (error) => failed.set(node.id, error))
  }
  return { value, settled, failed, skipped }
}

/** Builds and walks a flow's body, or a bare node, inside the running execution. Call it once an execution. */
export const interpret: (
  flowOrNode: Flow.Any | Node.Any,
  payload?: unknown,
  options?: BuildOptions
) => Effect.Effect<Interpretation, unknown, Services> = Effect.fnUntraced(function* (source, payload, options = {}) {
  const flowName = Node.isNode(source) ? (yield* FlowInstance).flow._tag : source._tag
  const refuse = refusalsOf(flowName)
  return interpretationOf(yield* driveGraph(yield* buildGraph(source, payload, options, refuse), flowName, refuse))
})
