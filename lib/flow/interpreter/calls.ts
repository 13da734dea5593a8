/** What the leaves of a graph do: dispatch an action, run a child, or prepare a handoff. */
import * as Effect from "effect/Effect"
import type * as Schema from "effect/Schema"
import { digestJson, sha256 } from "../../plan/digest.ts"
import type { StepKind } from "../../plan/stepKind.ts"
import { construct, encodeJson, unfitPayload } from "../codec.ts"
import type * as Flow from "../Flow/model.ts"
import { markOutcome } from "../Flow/outcome.ts"
import { FlowInstance } from "../FlowRuntime/instance.ts"
import { FlowRuntime } from "../FlowRuntime/port.ts"
import type { GraphNode } from "../graph/model.ts"
import { ExpectedSignal, schemaAfter } from "../input/expectedSignal.ts"
import * as WaitFor from "../WaitFor.ts"
import type { Lookup } from "./preflight.ts"

/** The id of the child that a node starts. `payload` is in its JSON form. */
export const childExecutionId = (
  parentExecutionId: string,
  nodeId: string,
  calleeTag: string,
  payload: unknown
): Effect.Effect<string> =>
  Effect.sync(() => sha256(JSON.stringify(["child", parentExecutionId, calleeTag, digestJson(payload), nodeId])))

const callFlow = Effect.fnUntraced(function* (node: GraphNode, flow: Flow.Any, isChild: boolean, input: unknown) {
  const unfit = (error: Schema.SchemaError) => Effect.die(unfitPayload(`the flow "${flow._tag}"`, error))
  const payload = yield* Effect.catch(construct(flow.payloadSchema, input), unfit)
  const json = yield* Effect.catch(encodeJson(flow.payloadSchema, payload), unfit)
  if (!isChild) return markOutcome({ _tag: "To", flow: flow._tag, payload: json }, node.capabilityCeilings)
  const executionId = yield* childExecutionId((yield* FlowInstance).executionId, node.id, flow._tag, json)
  return yield* (yield* FlowRuntime).execute(flow, { executionId, payload, hasThrowawayId: true })
})

export const call = (
  node: GraphNode,
  input: unknown,
  lookup: Lookup
): Effect.Effect<unknown, unknown, FlowRuntime | FlowInstance> => {
  const { ast } = node
  if (ast._tag === "FlowCall")
    return callFlow(node, ast.flow as Flow.Any, ast.mode === "child", ast.fillIn?.(input) ?? input)
  if (ast._tag !== "ActionCall") return Effect.die(`${node.id} is no call`)
  const step = Effect.suspend(() => lookup(ast.action.name)!.action(input, ast.action))
  const expected = ast.action.name === WaitFor.tag ? schemaAfter(node) : undefined
  return expected ? Effect.provideService(step, ExpectedSignal, expected) : step
}

const waitKinds = new Set<StepKind>(["timer", "signal", "question"])

/** Whether a call only reads how things stand, and so answers or suspends at once. */
export const isWait = ({ ast }: GraphNode): boolean =>
  ast._tag === "FlowCall" || (ast._tag === "ActionCall" && waitKinds.has(ast.action.kind))
