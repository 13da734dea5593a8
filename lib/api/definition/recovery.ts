/** Previews of the commands that let a run go on, and the commands that end a wait early. */
import * as HttpApiEndpoint from "effect/http-api/HttpApiEndpoint"
import * as HttpApiGroup from "effect/http-api/HttpApiGroup"
import * as Schema from "effect/Schema"
import { BulkRequest } from "./bulk.ts"
import { commandProblems, NextCursor, OptionalText, Problem, problems, tiedFields, Tier, Time } from "./common.ts"
import { RunGraph } from "./graph.ts"
import { Run, StepRef } from "./run.ts"
import { PlacedUndo } from "./undos.ts"

/** What becomes of one step, supposing that each step before it succeeds. */
export const NodeEffect = Schema.Struct({
  id: Schema.String,
  /** The action or flow that it calls. */
  action: Schema.String,
  effect: Schema.Literals(["replay", "run", "wait", "undecided"]),
  /** For a child or a next round, that of its gravest step. There is none while its plan cannot be known. */
  tier: Schema.optionalKey(Tier),
  /** An undecided step that may run before the run next waits. */
  mayRunNow: Schema.optionalKey(Schema.Boolean),
  /** A step in flight, which is left to finish. */
  underWay: Schema.optionalKey(Schema.Boolean)
}).annotate({ identifier: "NodeEffect" })
export type NodeEffect = typeof NodeEffect.Type

/** How often an action `will` be called before the run next waits, and how often more it `may`, in any round or child. */
export const Calls = Schema.Struct({
  action: Schema.String,
  stepNames: Schema.optionalKey(Schema.Array(Schema.String)),
  tier: Tier,
  will: Schema.Int,
  may: Schema.Int,
  /** It may also run for each item of a list that is not known yet. */
  perItem: Schema.optionalKey(Schema.Boolean)
})
export type Calls = typeof Calls.Type

/** Where a command leaves a run. It `waits` after it has moved on, and `parks_again` where it was. */
export const CommandOutcome = Schema.Literals([
  "completes",
  "fails",
  "waits",
  "parks_again",
  "undecided",
  "quarantined",
  "refused"
])
export type CommandOutcome = typeof CommandOutcome.Type

const consequences = {
  calls: Schema.Array(Calls),
  /** Flows that may start, whose steps cannot be known yet. */
  unseenFlows: Schema.Array(Schema.String)
}

/** What a resume, a retry now or a wake now would do. */
export const CommandPreview = Schema.Struct({
  outcome: CommandOutcome,
  /** The cause of quarantine that would hold the run. */
  cause: OptionalText,
  message: OptionalText,
  /** The steps of the current round that can still be reached. */
  nodes: Schema.Array(NodeEffect),
  ...consequences,
  /** The next 200 undos at most, in order, if the run would fail or is undoing. */
  undos: Schema.optionalKey(Schema.Array(PlacedUndo)),
  /** The loops of the current round that are under way or ahead. */
  loops: Schema.Array(
    Schema.Struct({
      id: Schema.String,
      /** The length of its list, and how many items have yet to finish. Both are missing while the list is not known. */
      total: Schema.optionalKey(Schema.Int),
      left: Schema.optionalKey(Schema.Int),
      steps: Schema.Array(Schema.Struct({ action: Schema.String, tier: Schema.optionalKey(Tier) }))
    })
  ),
  /** The names of the open questions that would be withdrawn. */
  withdraws: Schema.Array(Schema.String),
  /** Another run waits for this one, and what that does next is not foreseen. */
  hasDependents: Schema.Boolean,
  /** The descendants that a resume frees, whose steps are in `calls`, those that stay held, and the queue items that go on. */
  family: Schema.optionalKey(Schema.Struct({ freed: Schema.Int, staysHeld: Schema.Int, queueItems: Schema.Int })),
  /** The id of the ancestor whose quarantine would still hold the run. */
  heldThrough: OptionalText,
  /** The plan that the run would follow, which may be newer than the recorded one. */
  graph: RunGraph,
  /** Send it with the command. A run that is under way has none. */
  state: OptionalText
}).annotate({ identifier: "CommandPreview" })
export type CommandPreview = typeof CommandPreview.Type

/** What is known of a step whose outcome is unknown. */
export const DecisionPreview = Schema.Struct({
  ...StepRef.fields,
  round: Schema.Int,
  attempt: Schema.Int,
  startedAt: Time,
  /** What `Action.CurrentInvocationKey` gave it. */
  invocationKey: Schema.String,
  input: Schema.optionalKey(Schema.Json),
  /** Why there is no `input`: the stored value is damaged or too large. */
  inputOmitted: OptionalText,
  /** The JSON Schema of its result. There is none if the loaded code does not show the action. */
  resultSchema: Schema.optionalKey(Schema.Json),
  /** The process that began it is `alive`, `lost` (silent, perhaps only frozen), `gone`, or `unknown`. */
  worker: Schema.Struct({
    status: Schema.Literals(["alive", "lost", "gone", "unknown"]),
    id: OptionalText,
    host: OptionalText,
    pid: Schema.optionalKey(Schema.Int)
  }),
  /** Whether that process could still finish the call. */
  mayBeAlive: Schema.Boolean,
  state: Schema.String
}).annotate({ identifier: "DecisionPreview" })
export type DecisionPreview = typeof DecisionPreview.Type

const { ids, filter, asOf } = BulkRequest.fields

/** Names runs as a bulk command does. */
export const BulkPreviewRequest = Schema.Struct({ ids, filter, asOf, cursor: OptionalText })
export type BulkPreviewRequest = typeof BulkPreviewRequest.Type

/** What a resume would do to each of up to 100 runs, and to all of them together. */
export const BulkPreviewPage = Schema.Struct({
  items: Schema.Array(
    Schema.Struct({
      id: Schema.String,
      outcome: CommandOutcome,
      state: OptionalText,
      refusal: Schema.optionalKey(Problem)
    })
  ),
  ...consequences,
  nextCursor: NextCursor
})
export type BulkPreviewPage = typeof BulkPreviewPage.Type

const run = { id: Schema.String }
const wait = { ...run, waitId: Schema.String }
const earlyEnd = { params: wait, payload: Schema.Struct(tiedFields), success: Run, error: commandProblems }

/** The routes that preview a recovery, or end a wait early. */
export const recovery = HttpApiGroup.make("recovery").add(
  HttpApiEndpoint.get("previewResume", "/api/v1/runs/:id/resume-preview", {
    params: run,
    success: CommandPreview,
    error: problems(404, 409)
  }),
  HttpApiEndpoint.get("previewWait", "/api/v1/runs/:id/waits/:waitId/preview", {
    params: wait,
    success: CommandPreview,
    error: problems(404, 409, 422)
  }),
  HttpApiEndpoint.post("retryNow", "/api/v1/runs/:id/waits/:waitId/retry-now", earlyEnd),
  HttpApiEndpoint.post("wakeNow", "/api/v1/runs/:id/waits/:waitId/wake-now", earlyEnd),
  HttpApiEndpoint.get("previewDecision", "/api/v1/runs/:id/steps/:key/decide-preview", {
    params: { ...run, key: Schema.String },
    success: DecisionPreview,
    error: problems(404, 409)
  }),
  HttpApiEndpoint.post("previewBulkResume", "/api/v1/bulk/resume-preview", {
    payload: BulkPreviewRequest,
    success: BulkPreviewPage,
    error: commandProblems
  })
)
