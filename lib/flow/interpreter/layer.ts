/** Registers a flow, and the flows that it leads to, with the runtime. */
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import type * as Schema from "effect/Schema"
import { Implementations, layerImplementations } from "../Action/Implementations.ts"
import { failureSchemaOf } from "../builtInErrors.ts"
import { type AnyStructSchema, type CodecServices, revive } from "../codec.ts"
import type * as Flow from "../Flow/model.ts"
import { ceilingsOf, isOutcome } from "../Flow/outcome.ts"
import { Handoff } from "../Flow/result.ts"
import { suspend } from "../Flow/suspension.ts"
import { FlowInstance } from "../FlowRuntime/instance.ts"
import { FlowRuntime } from "../FlowRuntime/port.ts"
import { build } from "../graph/build.ts"
import type { BuildOptions, Graph } from "../graph/model.ts"
import { refusalsOf } from "./errors.ts"
import { driveGraph } from "./interpret.ts"
import { buildGraph, checkTargets } from "./preflight.ts"

const settleRound = (flow: Flow.Any, instance: FlowInstance["Service"], value: unknown): Effect.Effect<unknown> => {
  if (!isOutcome(value)) return revive(flow.successSchema, value)
  if (value._tag === "Done") return revive(flow.successSchema, value.value)
  if (value._tag === "Park") {
    instance.waiting = value.reason
    return suspend(instance)
  }
  const ceilings = ceilingsOf(value)
  instance.handoff = new Handoff({
    flow: value.flow,
    payload: value.payload,
    ...(ceilings.length > 0 && { capabilityCeilings: ceilings })
  })
  return Effect.undefined
}

/** The tags that each runtime has been given, so that a flow which is merely met never replaces one. */
const registeredTags = new WeakMap<FlowRuntime["Service"], Map<string, Flow.Any>>()

const install = Effect.fnUntraced(function* (first: Flow.Any, options: BuildOptions) {
  const services = yield* Effect.context<FlowRuntime | Implementations>()
  const runtime = Context.get(services, FlowRuntime)
  const tags = registeredTags.get(runtime) ?? new Map<string, Flow.Any>()
  const ours: Array<Flow.Any> = []
  registeredTags.set(runtime, tags)

  const find = (tag: string) => tags.get(tag)

  const meetTargets = (graph: Graph): Effect.Effect<Graph> => {
    for (const { ast } of graph.nodes) {
      if (ast._tag !== "FlowCall" || ast.mode === "inline" || tags.has(ast.flow._tag)) continue
      return Effect.flatMap(register(ast.flow as Flow.Any, true), () => meetTargets(graph))
    }
    return Effect.succeed(graph)
  }

  const register = (flow: Flow.Any, implied: boolean): Effect.Effect<void> => {
    const refuse = refusalsOf(flow._tag)
    const plan = (payload: unknown, capabilityCeilings?: BuildOptions["capabilityCeilings"]) =>
      Effect.flatMap(buildGraph(flow, payload, { ...options, capabilityCeilings }, refuse), (graph) => {
        const refusal = checkTargets(graph, find, refuse)
        return refusal ? Effect.fail(refusal) : meetTargets(graph)
      })
    const handler = (payload: unknown) =>
      FlowInstance.use((instance) =>
        Effect.matchEffect(
          Effect.flatMap(plan(payload, instance.capabilityCeilings), (graph) => driveGraph(graph, flow._tag, refuse)),
          {
            onSuccess: ({ value }) => settleRound(flow, instance, value),
            onFailure: (error) => Effect.flatMap(revive(failureSchemaOf(flow.errorSchema, error), error), Effect.fail)
          }
        )
      )
    const discover = (payload: unknown) => Effect.ignoreCause(plan(payload))
    const graphFor = (payload: unknown, capabilityCeilings = options?.capabilityCeilings) => {
      const graph = build(flow, payload, { ...options, capabilityCeilings })
      const refusal = checkTargets(graph, find, refuse)
      if (refusal) throw refusal
      return graph
    }
    tags.set(flow._tag, flow)
    ours.push(flow)
    // The layer's own services, and not those of whichever run met the flow.
    return Effect.setContext(runtime.register(flow, handler, { implied, discover, build: graphFor }), services)
  }

  yield* Effect.addFinalizer(() =>
    Effect.sync(() => {
      for (const flow of ours) if (tags.get(flow._tag) === flow) tags.delete(flow._tag)
    })
  )
  if (runtime.codeChanged) Context.get(services, Implementations).watch(runtime.codeChanged)
  yield* register(first, false)
})

/** Registers a flow. Put it beside the layers of the actions that it calls, over `Action.layerImplementations`. */
export const layer = <Payload extends AnyStructSchema, Success extends Schema.Top, Error extends Schema.Top>(
  flow: Flow.Flow<string, Payload, Success, Error, any>,
  options: BuildOptions = {}
): Layer.Layer<never, never, FlowRuntime | Implementations | CodecServices<Payload | Success | Error>> =>
  Layer.effectDiscard(install(flow, options))

/** Registers a flow with implementations that no other flow sees. Leaving one out is a compile error. */
export const layerWithImplementations = <
  Payload extends AnyStructSchema,
  Success extends Schema.Top,
  Error extends Schema.Top,
  Requires,
  Provided,
  E,
  R
>(
  flow: Flow.Flow<string, Payload, Success, Error, Requires>,
  implementations: Layer.Layer<Provided, E, R> &
    ([Requires] extends [Provided] ? unknown : { readonly missingImplementations: Exclude<Requires, Provided> }),
  options: BuildOptions = {}
): Layer.Layer<Provided, E, FlowRuntime | Exclude<R | CodecServices<Payload | Success | Error>, Implementations>> =>
  Layer.fresh(
    layer(flow, { ...options, callbackIdentity: options.callbackIdentity ?? "stable" }).pipe(
      Layer.provideMerge(implementations as Layer.Layer<Provided, E, R>),
      Layer.provide(layerImplementations)
    )
  ) as Layer.Layer<Provided, E, FlowRuntime>
