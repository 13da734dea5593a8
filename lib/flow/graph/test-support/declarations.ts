import * as Schema from "effect/Schema"
import type { Node } from "../../../plan/index.ts"
import * as Action from "../../Action/index.ts"
import * as Flow from "../../Flow/index.ts"
import type * as Graph from "../../Graph.ts"

/** An action that takes anything. */
const Step = Action.make("step", { payload: { input: Schema.optional(Schema.Unknown) }, success: Schema.Any })

/** A call of `Step`. */
export const step = (input?: unknown) => Step.call({ input })

type Limits = Pick<Flow.Options<{}, Schema.Any, Schema.Any>, "capabilities" | "effects">

/** A flow with no payload. */
export const flowOf = (tag: string, body: () => Node.Any, limits: Limits = {}) =>
  Flow.make(tag, { payload: {}, success: Schema.Any, error: Schema.Any, body, ...limits })

/** The node at an address. */
export const nodeAt = (graph: Graph.Graph, id: string): Graph.GraphNode => {
  const node = graph.nodes.find((candidate) => candidate.id === id)
  if (node === undefined) throw new Error(`There is no node ${id}`)
  return node
}
