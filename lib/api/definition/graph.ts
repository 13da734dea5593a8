/** What the API says of a round's plan and its steps. */
import * as Schema from "effect/Schema"
import { roles } from "../../flow/graph/model.ts"
import { NextCursor, OptionalText, outcomeFields, pageQuery, Tier, Time } from "./common.ts"
import { RunWait } from "./run.ts"

/**
 * `built` ran to success, and `replayed` took its result from the record. A node in a loop's template has the state of
 * the open items that are at it, and otherwise `per_item`: each item has its own.
 */
export const NodeState = Schema.Literals([
  "pending",
  "running",
  "waiting",
  "built",
  "replayed",
  "failed",
  "skipped",
  "unknown",
  "per_item"
])
export type NodeState = typeof NodeState.Type

/** How the items of a loop stand. The rest of the `total` have not begun, or were stopped with the loop. */
export const LoopCounts = Schema.Struct({
  total: Schema.Int,
  done: Schema.Int,
  running: Schema.Int,
  waiting: Schema.Int,
  failed: Schema.Int
}).annotate({ identifier: "LoopCounts" })
export type LoopCounts = typeof LoopCounts.Type

/** What a graph says of a `ForEach`, or of a node in its template. */
export const LoopFacts = Schema.Struct({
  /** How many items of a loop may be open at once, if that is known and bounded. */
  concurrency: Schema.optionalKey(Schema.Int),
  /** Of a loop that has begun. */
  counts: Schema.optionalKey(LoopCounts),
  /** The index of the item that is drawn in place of this loop's template. */
  shownItem: Schema.optionalKey(Schema.Int),
  /** In a template, how many items have this node in its `state`. */
  itemsHere: Schema.optionalKey(Schema.Int)
})
export type LoopFacts = typeof LoopFacts.Type

/** A node of a recorded plan. */
export const GraphNode = Schema.Struct({
  id: Schema.String,
  /** `Succeed`, `Fail`, `All`, `Race`, `Map`, `AndThen`, `Steps`, `Branch`, `Catch`, `ForEach`, `Undo`, `ActionCall` or `FlowCall`. */
  kind: Schema.String,
  /** The action or flow that it calls. */
  action: OptionalText,
  state: NodeState,
  /** True if it is `skipped` because it was stopped while it ran, or is an undo that a person has skipped. */
  interrupted: Schema.optionalKey(Schema.Boolean),
  /** Its parent's id. The root has none. */
  parent: OptionalText,
  /** What it is to its parent. */
  role: Schema.optionalKey(Schema.Literals(roles)),
  /** The name of a member, or of a step of `Node.steps()`. */
  name: OptionalText,
  /** What its author calls a decision. */
  label: OptionalText,
  /** `race`, `any` or `quorum`; `inline`, `child` or `handoff`; `barrier` or `bind`; `done` or `park`; `fail` or `collect`. */
  mode: OptionalText,
  tier: Schema.optionalKey(Tier),
  /** The run that it started and waits for. */
  childId: OptionalText,
  ...LoopFacts.fields
}).annotate({ identifier: "GraphNode" })
export type GraphNode = typeof GraphNode.Type

/** A dependency between two nodes. */
export const GraphEdge = Schema.Struct({
  from: Schema.String,
  to: Schema.String,
  reason: Schema.Literals(["value", "continuation", "failure"])
})
export type GraphEdge = typeof GraphEdge.Type

/** One round's plan, with children before their parents. It is empty until the round is first driven. */
export const RunGraph = Schema.Struct({
  round: Schema.Int,
  flow: Schema.String,
  nodes: Schema.Array(GraphNode),
  edges: Schema.Array(GraphEdge),
  /** Says so when part of the round's record could not be read. */
  damage: OptionalText
}).annotate({ identifier: "RunGraph" })
export type RunGraph = typeof RunGraph.Type

/** One call of `Effect.log`, or of its kin, inside an action. */
export const LogLine = Schema.Struct({ at: Time, level: Schema.String, message: Schema.String })
export type LogLine = typeof LogLine.Type

/** One try at a step. `cleared` means that a person said its effect did not happen. */
export const StepAttempt = Schema.Struct({
  attempt: Schema.Int,
  state: Schema.Literals(["running", "waiting", "succeeded", "failed", "abandoned", "unknown", "cleared"]),
  startedAt: Time,
  finishedAt: Schema.optionalKey(Time),
  retryAt: Schema.optionalKey(Time),
  cached: Schema.optionalKey(Schema.Boolean),
  decidedBy: OptionalText,
  logs: Schema.optionalKey(Schema.Array(LogLine)),
  /** How many further lines were logged and not kept. */
  droppedLogs: Schema.optionalKey(Schema.Int),
  ...outcomeFields
})
export type StepAttempt = typeof StepAttempt.Type

/** One dispatch of an action. Its result or error is on its last attempt. */
export const NodeStep = Schema.Struct({
  key: Schema.String,
  action: Schema.String,
  tier: Tier,
  /** The key of the step whose body dispatched it. */
  parent: OptionalText,
  input: Schema.optionalKey(Schema.Json),
  /** Why there is no `input`: the stored value is damaged or too large. */
  inputOmitted: OptionalText,
  /** The latest 50, oldest first. */
  attempts: Schema.Array(StepAttempt)
})
export type NodeStep = typeof NodeStep.Type

/** One item of a loop. It is `skipped` if its loop ended before it did. */
export const LoopItem = Schema.Struct({
  /** Its place in the list, from 0. */
  index: Schema.Int,
  /** Its address. Those of its nodes begin with this. */
  node: Schema.String,
  state: NodeState,
  /** The node at which it runs, waits or has failed, and what that calls. */
  at: OptionalText,
  action: OptionalText,
  /** Why it failed. */
  message: OptionalText,
  /** Its own open waits. A signal that several items wait for is among the run's. */
  waits: Schema.Array(RunWait)
}).annotate({ identifier: "LoopItem" })
export type LoopItem = typeof LoopItem.Type

/** Asks for one page of the items of the loop at `node`. Failed ones come in the order in which they failed. */
export const LoopItemQuery = Schema.Struct({
  node: Schema.String,
  round: Schema.optionalKey(Schema.Int.check(Schema.isGreaterThanOrEqualTo(0))),
  state: Schema.optionalKey(Schema.Literals(["failed", "open"])),
  ...pageQuery
})
export type LoopItemQuery = typeof LoopItemQuery.Type

/** One page of a loop's items. There are no `counts` until the loop begins. */
export const LoopItemPage = Schema.Struct({
  counts: Schema.optionalKey(LoopCounts),
  items: Schema.Array(LoopItem),
  nextCursor: NextCursor
})
export type LoopItemPage = typeof LoopItemPage.Type

/** A node with its first 100 steps, nested ones among them. */
export const NodeDetail = Schema.Struct({
  ...GraphNode.fields,
  /** The path is relative to the server's working directory, if it is inside that. */
  declaredAt: Schema.optionalKey(Schema.Struct({ path: Schema.String, line: Schema.Int })),
  /** True if it is part of an undo. */
  inUndo: Schema.optionalKey(Schema.Boolean),
  /** The innermost item that it is in, with the address and the size of that item's loop. */
  item: Schema.optionalKey(Schema.Struct({ ...LoopItem.fields, loop: Schema.String, total: Schema.Int })),
  /** For a node of a template, the address of the loop whose items run it. */
  templateOf: OptionalText,
  /** In a retry, the run from which its step or child was kept. */
  keptFrom: OptionalText,
  /** Who answered its question, and when. */
  answeredBy: OptionalText,
  answeredAt: Schema.optionalKey(Time),
  steps: Schema.Array(NodeStep),
  stepCount: Schema.Int,
  /** True when `brief` left out a value. */
  abridged: Schema.optionalKey(Schema.Boolean)
}).annotate({ identifier: "NodeDetail" })
export type NodeDetail = typeof NodeDetail.Type
