/** Retrying an ended run from one of its steps, as a new run. */
import * as HttpApiEndpoint from "effect/http-api/HttpApiEndpoint"
import * as HttpApiGroup from "effect/http-api/HttpApiGroup"
import * as Schema from "effect/Schema"
import { commandProblems, OptionalText, Problem, problems, Reason, Tier, Time } from "./common.ts"
import { RunGraph } from "./graph.ts"

/** Whether a step that runs again has the invocation key that it had. */
const KeyFate = Schema.Literals(["kept", "new", "uncertain"])

/** What becomes of a step, a child or a loop that the new run may come to. A `new` one had not begun. */
export const RetryStep = Schema.Struct({
  id: Schema.String,
  action: Schema.String,
  tier: Schema.optionalKey(Tier),
  effect: Schema.Literals(["keep", "repeat", "new"]),
  /** Why it is not kept. */
  because: Schema.optionalKey(
    Schema.Literals([
      "chosen",
      "dependent",
      "unfinished",
      "failed",
      "rolled_back",
      "undone",
      "after_undone",
      "damaged",
      "changed",
      "race",
      "workspace"
    ])
  ),
  key: Schema.optionalKey(KeyFate),
  /** Who gave the answer that a kept question has. */
  answeredBy: OptionalText,
  /** For a loop that had begun. The `kept` items run nothing more, the `open` ones go on, and the rest run from their start. */
  items: Schema.optionalKey(Schema.Struct({ total: Schema.Int, kept: Schema.Int, open: Schema.Int }))
}).annotate({ identifier: "RetryStep" })
export type RetryStep = typeof RetryStep.Type

/** An irreversible step that had begun and may run again, or a child run that is still `open` or has been `deleted`. */
export const RetryRepeat = Schema.Struct({
  /** The step's invocation key, or the run's id. A consent names it. */
  id: Schema.String,
  action: Schema.String,
  state: Schema.Literals(["succeeded", "failed", "unknown", "open", "deleted"]),
  startedAt: Schema.optionalKey(Time),
  /** Where it is on record: in the run, in a child, or in a run that was retried before. */
  seenAt: Schema.Struct({
    runId: Schema.String,
    flow: Schema.String,
    round: Schema.optionalKey(Schema.Int),
    node: OptionalText
  }),
  key: KeyFate,
  /** How many items of a loop it stands for, if more than one. `seenAt` and `startedAt` are then those of the first. */
  count: Schema.optionalKey(Schema.Int),
  needsConsent: Schema.Boolean
}).annotate({ identifier: "RetryRepeat" })
export type RetryRepeat = typeof RetryRepeat.Type

const SeenAt = Schema.Struct({ runId: Schema.String, flow: Schema.String, round: Schema.Int, node: Schema.String })

/** A finished step or child that the arm of a catch, or a person, may have undone. A retry must say whether it stands. */
export const RetryDoubt = Schema.Struct({
  /** `stands` or `undone` names it. */
  id: Schema.String,
  action: Schema.String,
  startedAt: Schema.optionalKey(Time),
  seenAt: SeenAt,
  /** It was named in `undone`, so it runs again. */
  undone: Schema.Boolean,
  /** It has an undo, which a person skipped. */
  undoSkipped: Schema.optionalKey(Schema.Boolean)
}).annotate({ identifier: "RetryDoubt" })
export type RetryDoubt = typeof RetryDoubt.Type

/** What a retry would keep and what it would do again. */
export const RetryPreview = Schema.Struct({
  /** The plan that the loaded code gives the round. */
  graph: RunGraph,
  /** The chosen node in `graph`, unless the code has dropped it. */
  from: OptionalText,
  steps: Schema.Array(RetryStep),
  repeats: Schema.Array(RetryRepeat),
  doubts: Schema.Array(RetryDoubt),
  /** The actions and flows whose undos have run. The new run does them again, under new keys. */
  undone: Schema.Array(Schema.String),
  /** The steps and flows in catch arms that give rise to the doubts. */
  recoveries: Schema.Array(Schema.Struct({ action: Schema.String, seenAt: SeenAt })),
  /** The signals that the run received and never used. The new run gets them. */
  signals: Schema.Array(Schema.String),
  /** The new run gets a copy of the run's files, or makes them again. */
  workspace: Schema.optionalKey(Schema.Literals(["copied", "rebuilt"])),
  /** Why the retry would be refused. */
  obstacle: Schema.optionalKey(Problem),
  state: Schema.String
}).annotate({ identifier: "RetryPreview" })
export type RetryPreview = typeof RetryPreview.Type

/** A node of the run's graph, by default in its last round. */
export const RetryPoint = Schema.Struct({
  node: Schema.String,
  round: Schema.optionalKey(Schema.Int.check(Schema.isGreaterThanOrEqualTo(0))),
  undone: Schema.optionalKey(Schema.Array(Schema.String)).annotateKey({
    description: "The id of each doubt whose step does not stand. It runs again, with what depends on it."
  })
})
export type RetryPoint = typeof RetryPoint.Type

/** Starts the retry that a preview showed. */
export const RetryRequest = Schema.Struct({
  ...RetryPoint.fields,
  state: Schema.String.annotateKey({ description: "From the preview. If that no longer holds, the reply is 409." }),
  consent: Schema.optionalKey(Schema.Array(Schema.String)).annotateKey({
    description: "The id of each of the preview's repeats that needs consent."
  }),
  stands: Schema.optionalKey(Schema.Array(Schema.String)).annotateKey({
    description: "The id of each of the preview's doubts whose step still stands, and is kept."
  }),
  reason: Reason
})
export type RetryRequest = typeof RetryRequest.Type

const params = { id: Schema.String }

/** The routes about retrying a run from a step. */
export const retry = HttpApiGroup.make("retry").add(
  HttpApiEndpoint.get("preview", "/api/v1/runs/:id/retry-preview", {
    params,
    query: RetryPoint.fields,
    success: RetryPreview,
    error: problems(404, 409, 413, 422)
  }),
  HttpApiEndpoint.post("start", "/api/v1/runs/:id/retry", {
    params,
    payload: RetryRequest,
    success: Schema.Struct({ id: Schema.String }),
    error: commandProblems
  })
)
