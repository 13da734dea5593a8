import * as Schema from "effect/Schema"

/** A graph that the interpreter will not drive. No `Node.catch` recovers from it. */
export class InterpreterError extends Schema.TaggedError<InterpreterError>()("@smthrs/flow/InterpreterError", {
  code: Schema.Literals([
    "incomplete_graph",
    "duplicate_node_id",
    "duplicate_name",
    "unresolved_action",
    "implementation_version_mismatch",
    "missing_implementation_version",
    "unresolved_reference",
    "unsupported_call",
    "missing_operation",
    "node_record_too_large",
    "join_mismatch"
  ]),
  flow: Schema.String,
  node: Schema.String,
  message: Schema.String
}) {}

/** Makes the refusals of one flow's graph. */
export type Refuse = (code: InterpreterError["code"], node: string, message: string) => InterpreterError

export const refusalsOf =
  (flow: string): Refuse =>
  (code, node, message) =>
    new InterpreterError({ code, flow, node, message })
