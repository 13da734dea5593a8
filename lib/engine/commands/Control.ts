/** What a host and its operators can ask of the engine, beyond the FlowRuntime port. */
import * as Context from "effect/Context"
import type * as Duration from "effect/Duration"
import type * as Effect from "effect/Effect"
import type * as Layer from "effect/Layer"
import type * as Scope from "effect/Scope"
import type * as Flow from "../../flow/Flow/index.ts"
import type { Hastening } from "../../store/commands/hasten.ts"
import type { RepeatChoice } from "../../store/commands/repeat.ts"
import type { Transaction } from "../../store/database/Database.ts"
import type { Json } from "../../store/entries.ts"
import type { ItemsDecision } from "../../store/queue/restoredItems.ts"
import type { Reader } from "../../store/Reader.ts"
import type { FlowFindings } from "../analysis/check/flows.ts"
import type { RunTrouble } from "../analysis/check/runs.ts"
import type { CommandPreview, Forecast } from "../analysis/preview/model.ts"
import type { DecisionPreview } from "../analysis/preview/decision.ts"
import type { Preview } from "../analysis/planPreview.ts"
import type { By } from "../values/By.ts"
import type { Refusal } from "../values/Refusal.ts"
import type { makeAdoptions } from "./adopt.ts"
import type { makeRetries } from "./retry.ts"
import type { WorkerStatus } from "../cluster/workerStatus.ts"

/** Runs first in a command's own transaction. If it gives an objection, the command fails with that. */
export type Check<Objection> = (tx: Transaction) => Promise<Objection | undefined>

export interface StartRequest {
  readonly flow: string
  /** The JSON form of the payload. */
  readonly payload: Json
  readonly id?: string | undefined
  readonly key?: string | undefined
  /** Password answers that were copied into the payload from an earlier run. */
  readonly passwords?: ReadonlyArray<string> | undefined
  /** Stands in for a fresh id, so that a request which is sent again gives the same run. */
  readonly requestId?: string | undefined
}

export type Decision =
  | { readonly _tag: "happened"; readonly result: Json }
  | { readonly _tag: "did_not_happen" }
  | { readonly _tag: "fail" }

export type Health = { readonly ok: true } | { readonly ok: false; readonly message: string }

export class Control extends Context.Service<
  Control,
  {
    /** Where this engine keeps files: beside a SQLite database, or `--workspaces`. */
    readonly directory: string | undefined
    /** The flows that were registered by name. */
    readonly flows: () => ReadonlyArray<Flow.Any>
    /** Gives the run's id once its admission is durable. */
    readonly start: (request: StartRequest, by: By) => Effect.Effect<string, Refusal>
    /** As `start`, and says whether the id or key named a run that was there already. */
    readonly startOrJoin: (request: StartRequest, by: By) => Effect.Effect<{ id: string; existed: boolean }, Refusal>
    /** The plan that the flow would follow for this payload. Nothing is dispatched or written. */
    readonly preview: (flow: string, payload: Json) => Effect.Effect<Preview, Refusal>
    /** With the `state` of a preview, this and the other commands are refused if that preview no longer holds. */
    readonly resume: (runId: string, by: By, state?: string) => Effect.Effect<void, Refusal>
    /** What a resume would do. No preview dispatches or writes anything. */
    readonly previewResume: (
      runId: string,
      options?: { readonly withHolder?: boolean }
    ) => Effect.Effect<CommandPreview, Refusal>
    /** Ends a backoff or a timer now. */
    readonly hasten: (
      command: Hastening,
      runId: string,
      waitId: number,
      by: By,
      state?: string
    ) => Effect.Effect<void, Refusal>
    readonly previewHastening: (runId: string, waitId: number) => Effect.Effect<CommandPreview, Refusal>
    readonly cancel: (runId: string, by: By) => Effect.Effect<void, Refusal>
    readonly quarantine: (runId: string, by: By & { readonly reason: string }) => Effect.Effect<void, Refusal>
    /** Records that a person has dealt with the rollbacks that an ended run owes. The reason says how. */
    readonly resolveRollbacks: (runId: string, by: By & { readonly reason: string }) => Effect.Effect<void, Refusal>
    /** Completes the `WaitFor` of that name, and never a question. */
    readonly signal: (runId: string, name: string, value: Json, by: By) => Effect.Effect<void, Refusal>
    /** Words an open question as the loaded code would ask it. Call it before showing one. */
    readonly refreshQuestion: (waitId: number) => Effect.Effect<void>
    /** Notes that `actor` was shown this revision of a reworded question, and so may answer it without naming one. */
    readonly noteRead: (waitId: number, actor: string, revision: string) => Effect.Effect<void>
    /** Succeeds only if this answer is the one recorded. Whether it fits the question is the caller's check. */
    readonly answer: <E = never>(
      waitId: number,
      value: Json,
      by: By & { readonly revision?: string | undefined },
      check?: Check<E>
    ) => Effect.Effect<void, Refusal | E>
    /** Gives an open question, and any later attempt at it, to these people and groups. */
    readonly reassign: <E = never>(
      waitId: number,
      assignees: ReadonlyArray<string>,
      by: By,
      check?: Check<E>
    ) => Effect.Effect<void, Refusal | E>
    /** What an answer to an open question would lead to. It dispatches and writes nothing. */
    readonly foresee: (waitId: number, value: Json) => Effect.Effect<Forecast>
    /** Settles a step that quarantines its run as `outcome_unknown`. */
    readonly decide: (
      runId: string,
      stepKey: string,
      decision: Decision,
      by: By,
      state?: string
    ) => Effect.Effect<void, Refusal>
    /** Settles steps that quarantine their run as `may_repeat`. */
    readonly decideRepeat: (
      runId: string,
      stepKeys: ReadonlyArray<string>,
      decision: RepeatChoice,
      by: By
    ) => Effect.Effect<void, Refusal>
    readonly previewDecision: (runId: string, stepKey: string) => Effect.Effect<DecisionPreview, Refusal>
    /** Moves parked runs to the plan that the loaded code gives them. */
    readonly adoptions: ReturnType<typeof makeAdoptions>
    /** Retrying an ended run from one of its steps, as a new run. */
    readonly retries: ReturnType<typeof makeRetries>
    /** What the loaded flows lack. `services` is as for `begin`, and `reader` reads another engine's database. */
    readonly checkFlows: (services: Context.Context<never>, reader?: Reader) => Effect.Effect<FlowFindings>
    /** What would stop a run, as far as a quick look at the flows that have begun shows. */
    readonly findUnrunnable: Effect.Effect<ReadonlyArray<{ readonly flow: string; readonly message: string }>>
    /** What would hold that database's run up if this code took it over. Call `checkFlows` first. */
    readonly checkRun: (reader: Reader, runNo: number) => Effect.Effect<RunTrouble | undefined>
    /** Calls `listener` after each commit with the `no` of every run that it changed, or with none if any may have. */
    readonly watch: (listener: (runNos: ReadonlySet<number>) => void) => () => void
    /** This engine's `id` in the table of workers. */
    readonly workerId: string
    readonly health: () => Health
    /** This process, as it is now. */
    readonly self: () => WorkerStatus
    /** Every process on the database, this one included. */
    readonly workers: () => Effect.Effect<ReadonlyArray<WorkerStatus>>
    /** Deletes the runs that ended more than `keepMillis` ago and that nothing needs, and tells of each batch. */
    readonly pruneRuns: (keepMillis: number, onPruned: (runs: number) => void) => Effect.Effect<void>
    /** Deletes the plans that no run follows any more. */
    readonly prunePlans: Effect.Effect<void>
    /** Releases or drops the queue items that a restore has put on hold, and gives their count. */
    readonly decideRestoredItems: (
      decision: ItemsDecision,
      queue: string | undefined,
      by: By
    ) => Effect.Effect<number, Refusal>
    /** Lets the id of a pruned run, and so its key, start a new run. */
    readonly freeId: (runId: string, by: By) => Effect.Effect<void, Refusal>
    /** Says that all code is loaded, and takes up stored runs. `services` is what the flows layer provides. */
    readonly begin: (services: Context.Context<never>) => Effect.Effect<void>
    /**
     * Builds `layer` apart, then puts it in the place of all the flows at once. If it fails, nothing changes. The Layer
     * that it replaces is closed once no step, queue item or rollback needs it, and at the latest with the scope.
     */
    readonly replaceFlows: <E>(layer: Layer.Layer<never, E>) => Effect.Effect<void, E, Scope.Scope>
    /** Starts no more steps, gives those in flight `grace` to finish, and releases every run. */
    readonly drain: (grace: Duration.Input) => Effect.Effect<void>
  }
>()("signalbox/Control") {}
