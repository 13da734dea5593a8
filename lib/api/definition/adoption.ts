/** The routes that move runs to the plan that the loaded code gives them. */
import * as HttpApiEndpoint from "effect/http-api/HttpApiEndpoint"
import * as HttpApiGroup from "effect/http-api/HttpApiGroup"
import * as Schema from "effect/Schema"
import { commandProblems, NextCursor, OptionalText, outcomeFields, Problem, Reason, Tier, Time } from "./common.ts"
import { GraphEdge, GraphNode } from "./graph.ts"
import { Run } from "./run.ts"

const Ids = Schema.Array(Schema.String)

/** For the `id` of a recorded step, the node of the current plan that it is, or null to leave it behind. */
export const AdoptionChoices = Schema.Record(Schema.String, Schema.NullOr(Schema.String))
export type AdoptionChoices = typeof AdoptionChoices.Type

const Wording = Schema.Struct({
  prompt: Schema.String,
  promptParts: Schema.optionalKey(Schema.Array(Schema.String)),
  context: Schema.optionalKey(Schema.Json)
})

/** How far a loop's items have come, and how its template has changed. Finished items run nothing more. */
const MappedLoop = Schema.Struct({
  finished: Schema.Int,
  open: Schema.Int,
  unbegun: Schema.Int,
  /** The actions and flows that the template has gained, and those that it has lost. */
  gained: Ids,
  lost: Ids,
  /** What cannot be undone, has begun in an open item, and is left behind. */
  leftInOpenItems: Ids
})

/** A step, a child or a loop that a run has begun, and what adopting would do with it. */
export const MappedStep = Schema.Struct({
  /** What `choices` and `consent` call it. Runs with the same difference have it in common. */
  id: Schema.String,
  /** Its invocation key, or the child's id. */
  key: Schema.String,
  kind: Schema.Literals(["step", "child", "loop"]),
  loop: Schema.optionalKey(MappedLoop),
  action: Schema.String,
  /** The name of a question or a signal. */
  name: OptionalText,
  tier: Schema.optionalKey(Tier),
  state: Schema.Literals(["succeeded", "failed", "open"]),
  startedAt: Schema.optionalKey(Time),
  /** The question that it has asked. */
  taskId: OptionalText,
  answered: Schema.optionalKey(Schema.Boolean),
  /** Its node in the recorded plan. It has none if an earlier adoption left it behind, or if it is an answer from another round or run. */
  from: OptionalText,
  /** Its node in the current plan. While it is `undecided`, this is only a suggestion. */
  to: OptionalText,
  /** An `unchecked` step is kept, and its input is compared once the new steps before it have run. */
  fate: Schema.Literals(["kept", "unchecked", "undecided", "left"]),
  because: Schema.optionalKey(
    Schema.Literals([
      "removed",
      "input_changed",
      "not_reached",
      "result_unfit",
      "declaration_changed",
      "withdrawn",
      "chosen"
    ])
  ),
  /** The first of the nodes that may be chosen for it. */
  candidates: Ids,
  /** The first of the nodes that may do again what it did: all of it if it is left, or else what it did inside. */
  repeatedBy: Ids,
  /** The irreversible actions and child flows that it has begun inside. */
  inside: Ids,
  /** Questions that were answered as `was`, and would be asked as `now`. Consent keeps the answers, and leaving the step asks again. */
  reworded: Schema.optionalKey(Schema.Array(Schema.Struct({ name: Schema.String, was: Wording, now: Wording }))),
  needsConsent: Schema.Boolean,
  /** A step that is plainly kept has no values here, and neither has one whose values are large. */
  input: Schema.optionalKey(Schema.Json),
  ...outcomeFields
}).annotate({ identifier: "MappedStep" })
export type MappedStep = typeof MappedStep.Type

const Drawing = Schema.Struct({ nodes: Schema.Array(GraphNode), edges: Schema.Array(GraphEdge) })

/** What adopting the current plan would do to a run. */
export const AdoptionPreview = Schema.Struct({
  flow: Schema.String,
  round: Schema.Int,
  /** Send it back with the same choices. If the run or the code has moved on, the command gets 409. */
  state: Schema.String,
  /** Equal for runs whose plans differ in the same way, and which give up the same by adopting. */
  difference: Schema.String,
  /** What keeps the run from simply going on. */
  misfit: OptionalText,
  /** Why the plan cannot be adopted. */
  obstacle: Schema.optionalKey(Problem),
  recorded: Drawing,
  current: Drawing,
  /** Nodes of `current` that `recorded` lacks, and the reverse. */
  added: Ids,
  removed: Ids,
  steps: Schema.Array(MappedStep),
  /** The calls of `current` that have yet to begin, and may. */
  toRun: Ids,
  /** Decided joins of `recorded` whose verdict has no place in `current`. */
  forgottenJoins: Ids,
  /** The actions and flows that have succeeded, and whose undo the run would no longer owe. */
  droppedUndos: Schema.Array(Schema.String),
  /** The recorded results already make the current plan fail. */
  wouldFail: Schema.Boolean
}).annotate({ identifier: "AdoptionPreview" })
export type AdoptionPreview = typeof AdoptionPreview.Type

const choices = Schema.optionalKey(AdoptionChoices)
const terms = { choices, consent: Schema.optionalKey(Ids), reason: Reason }

/** `consent` names each step that `needsConsent`. */
export const Adopt = Schema.Struct({ state: Schema.String, ...terms })
export type Adopt = typeof Adopt.Type

/** Asks which parked runs of the same flow have this difference. */
export const AlikeQuery = Schema.Struct({ difference: Schema.String, choices, cursor: OptionalText })
export type AlikeQuery = typeof AlikeQuery.Type

const Previewed = Schema.Struct({ id: Schema.String, state: Schema.String })

/** A page may be empty, and still have another after it. */
export const AlikePage = Schema.Struct({ items: Schema.Array(Previewed), nextCursor: NextCursor })
export type AlikePage = typeof AlikePage.Type

/** The most runs that one request adopts. */
export const mostAdoptedAtOnce = 100

/** Adopts for each of `runs` that still has this difference and this state. */
export const AdoptMany = Schema.Struct({
  difference: Schema.String,
  runs: Schema.Array(Previewed).check(Schema.isMaxLength(mostAdoptedAtOnce)),
  ...terms
})
export type AdoptMany = typeof AdoptMany.Type

/** What came of one run. Without a `refusal`, it has adopted the plan. */
export const AdoptionResult = Schema.Struct({ id: Schema.String, refusal: Schema.optionalKey(Problem) })
export type AdoptionResult = typeof AdoptionResult.Type

const ofRun = { params: { id: Schema.String }, error: commandProblems }
const previewRoute = "/api/v1/runs/:id/adoption-preview"

/** The routes about adopting a changed plan. */
export const adoption = HttpApiGroup.make("adoption").add(
  HttpApiEndpoint.get("preview", previewRoute, { ...ofRun, success: AdoptionPreview }),
  HttpApiEndpoint.post("previewChoices", previewRoute, {
    ...ofRun,
    payload: Schema.Struct({ choices }),
    success: AdoptionPreview
  }),
  HttpApiEndpoint.post("alike", `${previewRoute}/alike`, { ...ofRun, payload: AlikeQuery, success: AlikePage }),
  HttpApiEndpoint.post("adopt", "/api/v1/runs/:id/adopt", { ...ofRun, payload: Adopt, success: Run }),
  HttpApiEndpoint.post("adoptMany", "/api/v1/adoptions", {
    payload: AdoptMany,
    success: Schema.Struct({ items: Schema.Array(AdoptionResult) }),
    error: commandProblems
  })
)
