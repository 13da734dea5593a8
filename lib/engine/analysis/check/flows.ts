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
import type { LoadedCode } from "../../runtime/code/Registry.ts"
import { constantPayloadOf, samplesOf } from "../../runtime/code/samples.ts"
import { makeTrialBuild } from "../../runtime/code/trialBuilds.ts"
import type { Environment } from "../../runtime/Environment.ts"
import { flowOf } from "../lookAhead/nodeKinds.ts"
import { lookupIn } from "../planPreview.ts"
import { FlowMistakes } from "./mistakes/FlowMistakes.ts"
import { findBrokenRuns, type Subject } from "./openPayloads.ts"

export interface FlowFindings {
  /** The flows that were looked at: those that the file names, and their children and next rounds. */
  readonly flows: number
  readonly unimplemented: ReadonlyArray<{ readonly flow: string; readonly action: string; readonly message: string }>
  /** Bodies that have a mistake or test a placeholder, and children or next rounds that share a name with another flow. */
  readonly refused: ReadonlyArray<{ readonly flow: string; readonly message: string }>
  /** Flows of which no plan could be built. */
  readonly unplanned: ReadonlyArray<string>
}

const storedPayloads = 20

const payloadsFor = Effect.fnUntraced(function* ({ flow, given }: Subject, reader: Reader | undefined) {
  const texts = reader ? yield* Effect.promise(() => latestPayloads(reader.client, flow._tag, storedPayloads)) : []
  const stored = yield* Effect.forEach(new Set(texts), (text) =>
    Effect.exit(Effect.suspend(() => decodeJson(flow.payloadSchema, JSON.parse(text))))
  )
  return [...given, ...stored.filter(Exit.isSuccess).map(({ value }) => value), ...(yield* samplesOf(flow))]
})

/** How the user's code is run. */
interface Means {
  readonly code?: LoadedCode
  readonly plan?: (flow: Flow.Any, payload: unknown) => Graph.Graph
  /** Finds tests of placeholders that no payload has led to. */
  readonly search?: typeof searchForMisuses
  /** What payloads' schemas get in place of their flow's services. */
  readonly services?: Context.Context<never>
}

const lookAtFlows = Effect.fnUntraced(function* (
  { registry }: Environment,
  reader: Reader | undefined,
  { code = registry.current, plan = Graph.build, search = searchForMisuses, services }: Means = {}
) {
  const subjects = new Map<string, Subject>(
    code.named().map((registration) => [registration.flow._tag, { flow: registration.flow, registration, given: [] }])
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
    const mistakes = registration.build && new FlowMistakes(flow)
    let [isPlanned, isRefused] = [false, false]
    const variations = payloads.slice(0, 1).flatMap((payload) => mistakes?.variationsOf(payload) ?? [])
    for (const payload of [...payloads, ...variations]) {
      yield* Effect.yieldNow
      const graph = attempt(() => plan(flow, payload))
      isPlanned ||= Exit.isSuccess(graph)
      const thrown = Exit.isFailure(graph) && Cause.squash(graph.cause)
      if (Exit.isSuccess(graph)) mistakes?.notePlan(graph.value)
      else mistakes?.noteThrown(thrown)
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
        const what = checkImplementation(node, lookup, refuse)?.message
        if (what === undefined || ast._tag !== "ActionCall") continue
        const at = ast.action.declaredAt
        const message = at ? `${what.replace(/\.$/, "")}. It is declared at ${at.path}:${at.line}.` : what
        unimplemented.set(JSON.stringify([tag, ast.action.name]), { flow: tag, action: ast.action.name, message })
      }
    }
    if (registration.build && !isRefused) search(flow).forEach(noteRefusal)
    const messages = mistakes?.all() ?? []
    for (const message of messages) noteRefusal({ message })
    if (!isPlanned && !isRefused && messages.length === 0) unplanned.push(tag)
  }
  const findings: FlowFindings = {
    flows: subjects.size,
    unimplemented: [...unimplemented.values()],
    refused: [...refused.values()],
    unplanned
  }
  return { findings, subjects }
})

export const checkFlows = (env: Environment, reader: Reader | undefined): Effect.Effect<FlowFindings> =>
  Effect.map(lookAtFlows(env, reader), ({ findings }) => findings)

/** The same look, inside an engine that is serving. Nobody asked for it, so it must leave no trace. */
const lookQuietly = Effect.fnUntraced(function* (
  env: Environment,
  code: LoadedCode,
  search: typeof searchForMisuses,
  patienceMillis?: number
) {
  const plan = makeTrialBuild(Graph.build, patienceMillis)
  // With services, a schema could look a made-up value up in the user's database.
  const services = Context.empty()
  const { findings, subjects } = yield* lookAtFlows(env, undefined, { code, plan, search, services })
  // In a fleet, a flow that is only met in a plan may have its actions on another worker.
  const isOurs = (flow: string) => !env.cluster.isShared || code.named().some((named) => named.flow._tag === flow)
  return { subjects, found: [...findings.refused, ...findings.unimplemented.filter(({ flow }) => isOurs(flow))] }
})

export const findUnrunnable = Effect.fnUntraced(function* (env: Environment) {
  const code = env.registry.current
  // A search of all the code that bodies can reach would hold up the runs, and is left to `signalbox check`.
  const { found } = yield* lookQuietly(env, code, () => [])
  // Code that has been replaced meanwhile loses its implementations as its Layer closes.
  return code.isRetired ? [] : found
})

/** For each flow. On a busy machine, the usual time for trial builds would let a mistake through. */
const reloadPatienceMillis = 3_000

/** Why the code of a reload must not take over, if there is any reason. */
export const findReasonsToRefuse = Effect.fnUntraced(function* (env: Environment, code: LoadedCode) {
  const { found, subjects } = yield* lookQuietly(env, code, searchForMisuses, reloadPatienceMillis)
  return found.length > 0 ? found : yield* findBrokenRuns(env, subjects)
})
