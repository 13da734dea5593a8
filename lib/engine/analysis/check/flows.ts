/** Finds what would keep a flow from running. A plan depends on its payload, so several are tried. */
import * as Cause from "effect/Cause"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import { decodeJson } from "../../../flow/codec.ts"
import type * as Flow from "../../../flow/Flow/model.ts"
import * as Graph from "../../../flow/Graph.ts"
import { isMisuseRefusal, searchForMisuses } from "../../../flow/graph/placeholders/search.ts"
import { refusalsOf } from "../../../flow/interpreter/errors.ts"
import { checkImplementation, checkTargets } from "../../../flow/interpreter/preflight.ts"
import { attempt } from "../../../flow/interpreter/values.ts"
import { latestPayloads } from "../../../store/queries/openRuns.ts"
import type { Reader } from "../../../store/Reader.ts"
import type { Registration } from "../../runtime/code/Registry.ts"
import { constantPayloadOf, samplesOf } from "../../runtime/code/samples.ts"
import { makeTrialBuild } from "../../runtime/code/trialBuilds.ts"
import type { Environment } from "../../runtime/Environment.ts"
import { flowOf } from "../lookAhead/nodeKinds.ts"
import { lookupIn } from "../planPreview.ts"

export interface FlowFindings {
  /** The flows that were looked at: those that the file names, and their children and next rounds. */
  readonly flows: number
  readonly unimplemented: ReadonlyArray<{ readonly flow: string; readonly action: string; readonly message: string }>
  /** Bodies that test a placeholder, and children or next rounds that share a name with another flow. */
  readonly refused: ReadonlyArray<{ readonly flow: string; readonly message: string }>
  /** Flows of which no plan could be built. */
  readonly unplanned: ReadonlyArray<string>
}

const storedPayloads = 20

interface Subject {
  readonly flow: Flow.Any
  /** A flow that is only met in a plan runs on the implementations of the flow that leads to it. */
  readonly registration: Registration
  /** The payload that the plan which leads to it gives, if that is a constant. */
  readonly given: ReadonlyArray<unknown>
}

const payloadsFor = Effect.fnUntraced(function* ({ flow, given }: Subject, reader: Reader | undefined) {
  const texts = reader ? yield* Effect.promise(() => latestPayloads(reader.client, flow._tag, storedPayloads)) : []
  const stored = yield* Effect.forEach(new Set(texts), (text) =>
    Effect.exit(Effect.suspend(() => decodeJson(flow.payloadSchema, JSON.parse(text))))
  )
  return [...given, ...stored.filter(Exit.isSuccess).map(({ value }) => value), ...(yield* samplesOf(flow))]
})

/** How the user's code is run. */
interface Means {
  readonly plan?: (flow: Flow.Any, payload: unknown) => Graph.Graph
  /** Finds tests of placeholders that no payload has led to. */
  readonly search?: typeof searchForMisuses
  /** What payloads' schemas get in place of their flow's services. */
  readonly services?: Context.Context<never>
}

export const checkFlows = Effect.fnUntraced(function* (
  { registry }: Environment,
  reader: Reader | undefined,
  { plan = Graph.build, search = searchForMisuses, services }: Means = {}
): Effect.fn.Return<FlowFindings> {
  const subjects = new Map<string, Subject>(
    registry.named().map((flow) => [flow._tag, { flow, registration: registry.get(flow._tag)!, given: [] }])
  )
  const unimplemented = new Map<string, FlowFindings["unimplemented"][number]>()
  // By message, which names the place, so that a fault in a flow that several others call is told once.
  const refused = new Map<string, FlowFindings["refused"][number]>()
  const unplanned: Array<string> = []
  for (const [tag, subject] of subjects) {
    const { flow, registration } = subject
    const [lookup, refuse] = [lookupIn(registration.services), refusalsOf(tag)]
    const payloads = registration.build
      ? yield* Effect.setContext(payloadsFor(subject, reader), services ?? registry.servicesOf(registration))
      : []
    const noteRefusal = ({ message }: { readonly message: string }) => {
      if (!refused.has(message)) refused.set(message, { flow: tag, message })
    }
    let [isPlanned, isRefused] = [false, false]
    for (const payload of payloads) {
      yield* Effect.yieldNow
      const graph = attempt(() => plan(flow, payload))
      isPlanned ||= Exit.isSuccess(graph)
      const thrown = Exit.isFailure(graph) && Cause.squash(graph.cause)
      if (isMisuseRefusal(thrown)) {
        isRefused = true
        noteRefusal(thrown)
      }
      const sharedName = Exit.isSuccess(graph) && checkTargets(graph.value, (name) => subjects.get(name)?.flow, refuse)
      if (sharedName) noteRefusal(sharedName)
      for (const node of Exit.isSuccess(graph) ? graph.value.nodes : []) {
        const { ast } = node
        const target = flowOf(node)
        if (target && !subjects.has(target._tag)) {
          subjects.set(target._tag, { flow: target, registration, given: constantPayloadOf(node, target) })
        }
        const message = checkImplementation(node, lookup, refuse)?.message
        if (message === undefined || ast._tag !== "ActionCall") continue
        unimplemented.set(JSON.stringify([tag, ast.action.name]), { flow: tag, action: ast.action.name, message })
      }
    }
    if (registration.build && !isRefused) search(flow).forEach(noteRefusal)
    if (!isPlanned && !isRefused) unplanned.push(tag)
  }
  return { flows: subjects.size, unimplemented: [...unimplemented.values()], refused: [...refused.values()], unplanned }
})

/** The same look, inside an engine that is serving. Nobody asked for it, so it must leave no trace. */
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
