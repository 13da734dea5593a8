/** What the surveys that follow a plan ahead of its run have in common. */
import * as Exit from "effect/Exit"
import * as Graph from "../../flow/Graph.ts"
import { attempt, callResult } from "../../flow/interpreter/values.ts"
import type { FlowCallee } from "../../plan/ast.ts"

/** How a node would end. It has no exit if that is not known. */
interface Foreseen {
  readonly exit: Exit.Exit<unknown, unknown> | undefined
}

export const hasFailed = (node: Foreseen | undefined): boolean => node?.exit !== undefined && Exit.isFailure(node.exit)
export const hasSucceeded = (node: Foreseen | undefined): boolean =>
  node?.exit !== undefined && Exit.isSuccess(node.exit)
export const valueOf = ({ exit }: Foreseen): unknown => (exit && Exit.isSuccess(exit) ? exit.value : undefined)

/** What a map, an inline call or a branch makes of its first child's value: its own exit, or the arm that it takes. */
export const onward = (node: Graph.GraphNode, value: unknown): Exit.Exit<unknown> | Graph.GraphNode => {
  const { ast, children } = node
  if (ast._tag === "Map") return attempt(() => ast.f(value as never))
  if (ast._tag !== "Branch") return Exit.succeed(callResult(node, value))
  const decision = attempt(() => ast.predicate(value as never))
  return Exit.isFailure(decision) ? decision : children[decision.value ? 1 : 2]!
}

export const isHandoff = ({ ast }: Graph.GraphNode): boolean => ast._tag === "FlowCall" && ast.mode === "handoff"

/** Other flows are looked into only while their plans have no more nodes than this in all. */
const mostForeignNodes = 20_000

/** The plans of the children and next rounds that one survey looks into. */
export class OtherFlows {
  #nodes = 0

  /** `around` are the flows that have been entered on the way here. A loop gives no plan, nor does a body that throws. */
  planOf(flow: FlowCallee, payload: unknown, around: ReadonlyArray<string>, root?: string): Graph.Graph | undefined {
    if (around.includes(flow._tag) || this.#nodes >= mostForeignNodes) return undefined
    const built = attempt(() => Graph.build(flow, flow.payloadSchema.make(payload), root === undefined ? {} : { root }))
    if (Exit.isFailure(built) || Graph.refusals(built.value).length > 0) return undefined
    this.#nodes += built.value.nodes.length
    return built.value
  }
}
