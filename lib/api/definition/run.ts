/** What the API says of a run. */
import * as Schema from "effect/Schema"
import type { runStatuses } from "../../store/entries.ts"
import { NextCursor, OptionalText, outcomeFields, Time } from "./common.ts"
import { RunUndoing } from "./undos.ts"

/** Where a run is in its life. */
export const RunStatus = Schema.Literals([
  "pending",
  "running",
  "suspended",
  "quarantined",
  "completed",
  "failed",
  "cancelled"
] satisfies typeof runStatuses)
export type RunStatus = typeof RunStatus.Type

/** Something that a run waits for. */
export const RunWait = Schema.Struct({
  id: Schema.String,
  /** `timer`, `event`, `approval`, `child`, `retry`, `failure`, `evidence`, `not_registered`, `no_worker`, or the flow's own. */
  reason: Schema.String,
  wakeAt: Schema.optionalKey(Time),
  openedAt: Schema.optionalKey(Time),
  node: OptionalText,
  /** The name to signal. */
  signal: OptionalText,
  taskId: OptionalText,
  /** The people and groups whom a question is for, if it names any. */
  assignees: Schema.optionalKey(Schema.Array(Schema.String)),
  childId: OptionalText,
  /** The question's name, the action that failed, or the flow that is awaited or missing. */
  subject: OptionalText,
  attempt: Schema.optionalKey(Schema.Int),
  message: OptionalText,
  /** The command that ends it before it is due, if one does. */
  endsEarlyBy: Schema.optionalKey(Schema.Literals(["retry_now", "wake_now"])),
  /** True when the wait has no wake-up of its own, so that only a resume ends it. */
  needsResume: Schema.Boolean
}).annotate({ identifier: "RunWait" })
export type RunWait = typeof RunWait.Type

/** A run as a list shows it. */
export const RunSummary = Schema.Struct({
  id: Schema.String,
  flow: Schema.String,
  status: RunStatus,
  key: OptionalText,
  startedBy: OptionalText,
  parentId: OptionalText,
  createdAt: Time,
  startedAt: Schema.optionalKey(Time),
  updatedAt: Time,
  finishedAt: Schema.optionalKey(Time),
  cancelRequestedAt: Schema.optionalKey(Time),
  /** True while it has failed or been cancelled, and has undos to run before it takes that status. */
  isUndoing: Schema.optionalKey(Schema.Boolean),
  /** The reason of a suspended run's most pressing wait. */
  waitReason: OptionalText,
  wakeAt: Schema.optionalKey(Time),
  /** The fault tag of a failed run. */
  fault: OptionalText,
  /** Irreversible attempts that began and whose outcome nobody knows. */
  unknownOutcomes: Schema.Int,
  /** How many steps have a rollback that did not run, until a person records that it is dealt with. */
  owedRollbacks: Schema.optionalKey(Schema.Int),
  /** In a list, what a parked run waits for: the wait that the filter asks about, or else the most pressing. */
  wait: Schema.optionalKey(RunWait),
  /** In a list, the cause of quarantine to deal with first. */
  held: Schema.optionalKey(
    Schema.Struct({ cause: Schema.String, message: Schema.String, actor: OptionalText, through: OptionalText })
  )
}).annotate({ identifier: "RunSummary" })
export type RunSummary = typeof RunSummary.Type

/** One page of runs. */
export const RunPage = Schema.Struct({ items: Schema.Array(RunSummary), nextCursor: NextCursor })
export type RunPage = typeof RunPage.Type

/** Names a step of a run. */
export const StepRef = Schema.Struct({ key: Schema.String, action: Schema.String, node: OptionalText })
export type StepRef = typeof StepRef.Type

/** A step that a quarantine is about. Under `may_repeat` it names the earlier call. */
export const HeldStep = Schema.Struct({
  ...StepRef.fields,
  earlier: Schema.optionalKey(
    Schema.Struct({ runId: Schema.String, round: Schema.Int, node: OptionalText, hasResult: Schema.Boolean })
  )
})
export type HeldStep = typeof HeldStep.Type

/**
 * Why a run is held. The causes are `operator`, `ancestor`, `outcome_unknown`, `plan_changed`, `may_repeat`,
 * `undo_failed`, `evidence_corrupt`, `restored` and `crash_loop`.
 */
export const RunQuarantine = Schema.Struct({
  /** The cause to deal with first. */
  cause: Schema.String,
  causes: Schema.Array(
    Schema.Struct({
      cause: Schema.String,
      message: Schema.String,
      actor: OptionalText,
      /** For the cause `ancestor`: the id of the run whose quarantine holds this one, and whose resume frees it. */
      through: OptionalText,
      at: Time,
      steps: Schema.Array(HeldStep)
    })
  )
})
export type RunQuarantine = typeof RunQuarantine.Type

/** A step that failed and will be tried again. `attempt` and `error` are those of the attempt that failed. */
export const RetryingStep = Schema.Struct({ ...StepRef.fields, ...outcomeFields, attempt: Schema.Int, retryAt: Time })
export type RetryingStep = typeof RetryingStep.Type

/** An irreversible step that may or may not have had its effect. It has an `error` if it threw or timed out. */
export const UnknownStep = Schema.Struct({
  ...StepRef.fields,
  ...outcomeFields,
  attempt: Schema.optionalKey(Schema.Int),
  startedAt: Schema.optionalKey(Time),
  /** False while other steps of the run are in flight. */
  decidable: Schema.Boolean
})
export type UnknownStep = typeof UnknownStep.Type

/** The steps whose rollbacks were due when a run ended and did not run, and who has dealt with them since. */
export const MissedRollbacks = Schema.Struct({
  /** A rollback is `lost` with its process, or has `failed` to finish. There are none if the run's record was unreadable. */
  steps: Schema.Array(
    Schema.Struct({ key: Schema.String, action: Schema.String, why: Schema.Literals(["lost", "failed"]) })
  ),
  resolved: Schema.optionalKey(Schema.Struct({ actor: Schema.String, at: Time, note: Schema.String }))
})
export type MissedRollbacks = typeof MissedRollbacks.Type

/** What a quarantine of a run holds with it: its open descendants, and the queue items that they and it wait for. */
export const RunFamily = Schema.Struct({ descendants: Schema.Int, queueItems: Schema.Int })
export type RunFamily = typeof RunFamily.Type

/** Whether the caller can give a command now, and if not, why. */
export const Availability = Schema.Struct({ available: Schema.Boolean, reason: OptionalText })
export type Availability = typeof Availability.Type

/** A place in a run's graph. There is no `node` when the plan does not show the place. */
export const Place = Schema.Struct({ round: Schema.Int, node: OptionalText, action: OptionalText })
export type Place = typeof Place.Type

/** The other run of a retry, with the place in the first run at which the retry began, and who began it. */
export const RetryLink = Schema.Struct({
  id: Schema.String,
  isDeleted: Schema.Boolean,
  from: Place,
  by: Schema.String,
  at: Time
}).annotate({ identifier: "RetryLink" })
export type RetryLink = typeof RetryLink.Type

/** A run's payload and, once it has ended, its outcome. */
export const RunValues = Schema.Struct({
  payload: Schema.Json,
  /** Why `payload` is null: the stored value is damaged or too large. */
  payloadOmitted: OptionalText,
  ...outcomeFields
})
export type RunValues = typeof RunValues.Type

/** What `flow.poll` answers: `None` while the run is under way, `Suspended` while it is parked, or `Complete`. */
export const PollAnswer = Schema.Struct({
  answer: Schema.Literals(["None", "Suspended", "Complete"]),
  ...outcomeFields,
  /** True when the outcome holds a secret. Otherwise `"<redacted>"` in it is text like any other. */
  isMasked: Schema.optionalKey(Schema.Boolean)
})
export type PollAnswer = typeof PollAnswer.Type

/** All that the API says of one run. `waits`, `children`, `retrying` and `unknownSteps` hold at most 200 items each. */
export const Run = Schema.Struct({
  ...RunSummary.fields,
  ...RunValues.fields,
  /** True when `brief` left out the payload or the outcome. */
  abridged: Schema.optionalKey(Schema.Boolean),
  /** Where the run failed, or where it is stuck on a failure, a retry or an unknown outcome. */
  failure: Schema.optionalKey(Place),
  /** Where the run of `parentId` started this one. */
  parentPlace: Schema.optionalKey(Place),
  /** The run that this one retries, and the run that retries this one. */
  retryOf: Schema.optionalKey(RetryLink),
  retriedAs: Schema.optionalKey(RetryLink),
  /** Rounds count from 0, so the current one is `rounds - 1`. */
  rounds: Schema.Int,
  currentFlow: Schema.String,
  children: Schema.Array(RunSummary),
  childCount: Schema.Int,
  waits: Schema.Array(RunWait),
  waitCount: Schema.Int,
  quarantine: Schema.optionalKey(RunQuarantine),
  undoing: Schema.optionalKey(RunUndoing),
  retrying: Schema.Array(RetryingStep),
  unknownSteps: Schema.Array(UnknownStep),
  lostCleanups: Schema.Array(StepRef),
  missedRollbacks: Schema.optionalKey(MissedRollbacks),
  /** Says so when part of the run's record could not be read. */
  damage: OptionalText,
  commands: Schema.Struct({
    resume: Availability,
    interrupt: Availability,
    quarantine: Availability,
    signal: Availability,
    resolveRollbacks: Availability,
    skipUndo: Availability,
    decide: Availability
  })
}).annotate({ identifier: "Run" })
export type Run = typeof Run.Type
