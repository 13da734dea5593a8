import * as Schema from "effect/Schema"

/** Why a plan was refused. */
export const GraphBuildErrorCode = Schema.Literals([
  "planned_value_computed",
  "invalid_all_member",
  "invalid_continuation",
  "invalid_join",
  "invalid_loop",
  "invalid_step",
  "invalid_undo",
  "recursion_requires_boundary",
  "placement_requires_boundary",
  "duplicate_node",
  "graph_too_deep",
  "graph_too_large",
  "payload_too_deep",
  "cyclic_payload",
  "invalid_priority",
  "invalid_payload",
  "unstable_callback",
  "effect_outside_envelope",
  "effect_mode_widening",
  "effect_tier_widening",
  "capability_outside_grant"
])
export type GraphBuildErrorCode = typeof GraphBuildErrorCode.Type

/** A plan that cannot be built as written. `node` is the address at fault, and `path` the place within it. */
export class GraphBuildError extends Schema.TaggedError<GraphBuildError>()("@smthrs/plan/GraphBuildError", {
  code: GraphBuildErrorCode,
  node: Schema.String,
  path: Schema.Array(Schema.String),
  message: Schema.String
}) {}
