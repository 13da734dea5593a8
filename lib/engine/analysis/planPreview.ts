/** Builds the plan that a payload would have, and says what would stop it. Nothing is dispatched or written. */
import * as Cause from "effect/Cause"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Schema from "effect/Schema"
import * as SchemaIssue from "effect/SchemaIssue"
import { Implementations } from "../../flow/Action/Implementations.ts"
import type * as Flow from "../../flow/Flow/model.ts"
import { FlowRuntime } from "../../flow/FlowRuntime/port.ts"
import * as Graph from "../../flow/Graph.ts"
import { decodeEntered } from "../../flow/input/decodeEntered.ts"
import { refusalsOf } from "../../flow/interpreter/errors.ts"
import { pagesOf, surelyFitsPage } from "../../flow/interpreter/pages.ts"
import { checkNode, type Lookup } from "../../flow/interpreter/preflight.ts"
import { GraphBuildError } from "../../plan/GraphBuildError.ts"
import type { Json, StoredPlan } from "../../store/entries.ts"
import type { Registration, Registry } from "../runtime/code/Registry.ts"
import { planOf } from "../runtime/round/storedPlan.ts"
import { describe, storeDefect } from "../values/defects.ts"
import { noSuchFlow } from "../values/refusals.ts"

export interface PlanProblem {
  readonly source: "payload" | "build" | "implementation"
  readonly severity: "error" | "warning"
  readonly code: string
  readonly message: string
  readonly node?: string
  readonly path?: ReadonlyArray<string | number>
}

/** There is no `plan` if none could be built. */
export interface Preview {
  readonly plan?: StoredPlan
  /** Of each loop that has a bound, by its position. A stored plan does not hold it. */
  readonly concurrency?: ReadonlyMap<number, number>
  readonly problems: ReadonlyArray<PlanProblem>
}

const mostProblems = 100

export const decodePayload = (flow: Flow.Any, json: Json) => decodeEntered(flow.payloadSchema, json)

const payloadProblems = ({ issue }: Schema.SchemaError): ReadonlyArray<PlanProblem> =>
  SchemaIssue.makeFormatterStandardSchemaV1()(issue).issues.map(({ message, path = [] }) => ({
    source: "payload",
    severity: "error",
    code: "payload_invalid",
    message: message.slice(0, 1_000),
    path: path.map((key) => (typeof key === "number" ? key : String(typeof key === "object" ? key.key : key)))
  }))

const thrownProblem = (thrown: unknown): PlanProblem => ({
  source: "build",
  severity: "error",
  message: describe(storeDefect(thrown)),
  ...(thrown instanceof GraphBuildError ? { code: thrown.code, node: thrown.node } : { code: "build_failed" })
})

/** Finds implementations as a walk on these services would. */
export const lookupIn =
  (services: Registration["services"]): Lookup =>
  (tag) =>
    Context.getOrUndefined(services, Implementations)?.get(tag) ??
    Context.getOrUndefined(services, FlowRuntime)?.builtIn?.(tag)

const inspect = (graph: Graph.Graph, { flow, services }: Registration): Preview => {
  const refuse = refusalsOf(flow._tag)
  const lookup = lookupIn(services)
  const refusals = new Set(Graph.refusals(graph))
  const diagnostics = graph.diagnostics.map((diagnostic): PlanProblem => {
    const { code, message, node } = diagnostic
    return { source: "build", severity: refusals.has(diagnostic) ? "error" : "warning", code, message, node }
  })
  const unfit = graph.nodes.flatMap((node): ReadonlyArray<PlanProblem> => {
    const { code, message } = checkNode(node, lookup, refuse) ?? {}
    if (code === undefined || message === undefined) return []
    const source = code === "unresolved_action" || code.includes("implementation") ? "implementation" : "build"
    return [{ source, severity: "error", code, message, node: node.id }]
  })
  // This throws for a node that is too large to record.
  if (!graph.nodes.every(surelyFitsPage)) pagesOf(graph, flow._tag, refuse)
  const bounds = graph.nodes.flatMap(({ index, ast }) =>
    ast._tag === "ForEach" && Number.isFinite(ast.concurrency) ? [[index, ast.concurrency] as const] : []
  )
  return { plan: planOf(graph), concurrency: new Map(bounds), problems: [...diagnostics, ...unfit] }
}

const unplanned: PlanProblem = {
  source: "build",
  severity: "warning",
  code: "no_plan",
  message: "This flow is run by a handler of its own, so it has no plan to draw."
}

const planFor = Effect.fnUntraced(function* (registration: Registration, json: Json): Effect.fn.Return<Preview> {
  const { flow, build } = registration
  const exit = yield* Effect.exit(
    Effect.map(decodePayload(flow, json), (payload) =>
      build ? inspect(build(payload), registration) : { problems: [unplanned] }
    )
  )
  if (Exit.isSuccess(exit)) return { ...exit.value, problems: exit.value.problems.slice(0, mostProblems) }
  const error = Cause.squash(exit.cause)
  const isPayloads = Cause.hasFails(exit.cause) && Schema.isSchemaError(error)
  return { problems: isPayloads ? payloadProblems(error).slice(0, mostProblems) : [thrownProblem(error)] }
})

/** The flow that a person may start under this name. One that is only called by other flows is not among them. */
export const requireFlow = (registry: Registry, name: string) =>
  Effect.suspend(() => {
    const registration = registry.get(name)
    return registration && !registration.implied ? Effect.succeed(registration) : Effect.fail(noSuchFlow())
  })

export const previewPlan = (registry: Registry, flow: string, payload: Json) =>
  Effect.flatMap(requireFlow(registry, flow), (found) =>
    Effect.setContext(planFor(found, payload), registry.servicesOf(found))
  )
