/** Finds the schema that a plan will decode a signal with, so that a value can be checked before it counts. */
import * as Context from "effect/Context"
import * as Schema from "effect/Schema"
import type { GraphNode } from "../graph/model.ts"
import { decodeGiven } from "./decodeGiven.ts"

type Decoder = Schema.ConstraintDecoder<unknown>

/** The schema behind each callback that `HumanTask.decode` has made. */
export const schemasOfCallbacks = new WeakMap<object, Decoder>()

/** The schema that the running `WaitFor` step's value is about to be decoded with. */
export const ExpectedSignal = Context.Reference<Decoder | undefined>("signalbox/ExpectedSignal", {
  defaultValue: () => undefined
})

const passesValueOn = ({ role }: GraphNode, { ast }: GraphNode) =>
  ast._tag === "Race"
    ? ast.mode !== "quorum"
    : !["member", "step", "first", "subject", "source", "list", "each"].includes(role!)

/** The schema of the `HumanTask.decode` that this node's value reaches unchanged, if there is one. */
export const schemaAfter = (node: GraphNode): Decoder | undefined => {
  let at = node
  while (at.parent && passesValueOn(at, at.parent)) at = at.parent
  return at.parent?.ast._tag === "Map" ? schemasOfCallbacks.get(at.parent.ast.f) : undefined
}

/** Says which fields of a value the schema does not accept. */
export const misfitOf = (schema: Decoder, value: Schema.Json): string | undefined => {
  try {
    decodeGiven(schema, value)
    return undefined
  } catch (error) {
    if (Schema.isSchemaError(error)) return error.message.slice(0, 2_000)
    throw error
  }
}
