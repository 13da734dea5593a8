/** The stored forms of a run's journal, waits and quarantine. Released forms never change without a migration. */
import type { InheritedKeys } from "./inherited.ts"
import type { ItemPlace, LoopData, LoopProgress, Moves } from "./loops/model.ts"

export type Json = null | boolean | number | string | ReadonlyArray<Json> | { readonly [key: string]: Json }
export type Tier = "sealed" | "compensable" | "irreversible"

export const runStatuses = [
  "pending",
  "running",
  "suspended",
  "quarantined",
  "completed",
  "failed",
  "cancelled"
] as const
export type RunStatus = (typeof runStatuses)[number]
export type EndStatus = "completed" | "failed" | "cancelled"
export const hasEnded = (status: string): status is EndStatus =>
  status === "completed" || status === "failed" || status === "cancelled"

/** Paths to the secrets inside a stored value. Whatever shows the value must hide these. */
export type Masks = ReadonlyArray<ReadonlyArray<string | number>>

/**
 * The `exit` columns. A defect is `{name, message, ...its own fields}` when it was an Error.
 * One that holds password answers lists them last, as `passwords`.
 */
export type StoredExit =
  | { readonly _tag: "Success"; readonly value: Json }
  | { readonly _tag: "Failure"; readonly cause: ReadonlyArray<StoredReason> }

export type StoredReason =
  | { readonly _tag: "Fail"; readonly error: Json }
  | { readonly _tag: "Die"; readonly defect: Json }
  | { readonly _tag: "Interrupt" }

export type NodeState = "running" | "waiting" | "built" | "clean" | "failed" | "skipped"

/** An engine, and the process that it ran in. `since` is when that process started. */
export interface Originator {
  readonly id: string
  readonly host: string
  readonly pid: number
  readonly since: number
}

/** What every entry about an attempt says of it. */
export interface AttemptData {
  readonly key: string
  readonly attempt: number
  /** The attempts of the steps and `Action.retry` blocks around it, such as "2" or "2.1". Absent for the first. */
  readonly pass?: string
  readonly action: string
  readonly tier: Tier
  /** Whether the action declares an idempotency key. */
  readonly keyed?: true
  readonly version?: string
  /** The position of its node in the plan recorded last before this entry. */
  readonly node?: number
  /** The key of the step whose body dispatched it. */
  readonly parent?: string
  /** Where an inline action was dispatched, when that is not its node. */
  readonly site?: string
  readonly inputDigest?: string
  /** Paths into the `input` column. */
  readonly inputMasks?: Masks
  /** The passwords in the `input` column. An `exit` column lists its own. */
  readonly inputPasswords?: ReadonlyArray<string>
  readonly startedAt: number
  /** Who began an irreversible attempt, or entered it last. */
  readonly by?: Originator
  /** The fingerprint of the code that made the attempt, if it is irreversible or has no node of its own. */
  readonly code?: string
  /** The workspace's pre-image. */
  readonly snapshot?: string
  /** A question's address, which its waits are named after. Without one, that is the question's name. */
  readonly question?: string
  /** On an attempt whose outcome is unknown: the `StepFailed` that it ended with, without its passwords. */
  readonly failure?: Json
}

export interface OutcomeData extends AttemptData {
  readonly ok: boolean
  /** The SHA-256 of the `exit` column. */
  readonly digest: string
  /** Paths into the `exit` column. */
  readonly exitMasks?: Masks
  /** When the next attempt is due. A failure without it is final. */
  readonly retryAt?: number
  /** It threw or timed out, or died after an attempt that did. So the effect may have happened though it failed. */
  readonly mayHaveTakenEffect?: true
  /** A retry has copied it to after the items of its loops. This `seq` is its true place among their entries. */
  readonly firstSeq?: number
  /** For a step that waited: the time and rank of what it waited for. */
  readonly happened?: readonly [at: number, rank: number]
  /** The attempt put a finalizer or rollback in its round's scope. */
  readonly cleanup?: true
  /** The attempt asked for its workspace. */
  readonly files?: true
  readonly cached?: true
  /** Files written outside an `expected` boundary. */
  readonly strayWrites?: ReadonlyArray<string>
  /** The person who decided an unknown outcome, or gave the step an earlier call's result. */
  readonly decidedBy?: string
}

export interface LogLine {
  readonly at: number
  readonly level: string
  readonly message: string
}

export interface StepName {
  readonly key: string
  readonly action: string
}

/** A step whose rollback was due, and was `lost` with a process or began and `failed` to finish. */
export interface MissedRollback extends StepName {
  readonly why: "lost" | "failed"
}

/** A step or a child, and the call that it was made for. */
export interface RecordedCall {
  /** A step's key, or a child's id. */
  readonly id: string
  /** The tag of the action, or of the child's flow. */
  readonly action: string
  /** Of the step's input or the child's payload. Without one, any input will do. */
  readonly inputDigest?: string
  readonly child?: true
}

/** A node that has this identity, and not the one it would derive, for as long as it makes this call. */
export interface CarriedNode extends RecordedCall {
  /** Its position in the plan recorded last. */
  readonly node: number
  /** The execution under which the keys inside the step are derived, if that is not this round's. */
  readonly execution?: string
  /** It is on record, but a replay does not come to it: not before something new has run, or never as it lost a join. */
  readonly standing?: "ahead" | "lost"
  /** Its address, if it is in an item of a loop. `node` is then the position of the template's node. */
  readonly address?: string
  /** It stands for whatever input the node now has. An open item of a carried loop goes on from where it was. */
  readonly anyInput?: true
  /** The node's input was not known, and may turn out to be another. */
  readonly unchecked?: true
}

/** Marks a round that comes after its run has failed or been cancelled. Each such round runs one undo. */
export interface Undoing {
  /** The round that failed or was cancelled. */
  readonly after: number
  /** The round whose work is being undone. */
  readonly round: number
  /** The `Undo` node in that round's plan. A round without one only waits until the next undo is known. */
  readonly node?: string
  /** The action or flow that is undone, if the node calls one. */
  readonly action?: string
  /** The first action or flow that the undo calls. */
  readonly undoAction?: string
  /** In the first of these rounds: how the run is to end. Its `exit` column has the result. */
  readonly ending?: Pick<EntryData["end"], "missedRollbacks"> & {
    readonly status: "failed" | "cancelled"
    readonly fault?: string
  }
}

/** The `data` column of each kind of entry. */
export interface EntryData {
  /** Opens a round, as entry 0. `input` is its payload. */
  readonly round: {
    readonly flow: string
    readonly inputMasks?: Masks
    readonly inputPasswords?: ReadonlyArray<string>
    /** Its answers, signals and decided results are read strictly. A round that 0.1.0 opened lacks this. */
    readonly strict?: true
    readonly maxRounds?: number
    /** In a child or a retry, the number of the run that its family began with. */
    readonly family?: number
    /** For each step whose code started this run or one above it, by key: the attempt that did, as a path of numbers. */
    readonly startedIn?: Readonly<Record<string, string>>
    readonly deadline?: { readonly startedAtMs: number; readonly deadlineMs: number }
    readonly capabilityCeilings?: ReadonlyArray<ReadonlyArray<string>>
    /** In a retry, its children and their later rounds: the keys that steps keep when they run again. */
    readonly heritage?: InheritedKeys
    /** The node that a retry was asked to run again, which takes nothing from the cache. In its child, `true` for all. */
    readonly uncached?: string | true
    /** The latest earlier round that may owe an undo. Its own opening names the one before that. */
    readonly undosIn?: number
    readonly undoing?: Undoing
    /** Paths into the `exit` column, which only the first round of an undoing has. */
    readonly exitMasks?: Masks
  }
  /**
   * The round follows this plan from here on. Each further one is the next generation. `code` is a fingerprint. With
   * `loops`, an adoption or a retry has carried those loops here, and has left any other behind. `retriedOn` is the
   * fingerprint of the code that a retry began this round on.
   */
  readonly plan: {
    readonly digest: string
    readonly code?: string
    readonly retriedOn?: string
    readonly loops?: Moves
  }
  /**
   * A person has moved the round to the plan recorded last. No node has a state any more, and no step a node, until
   * `carried` gives it one. No other node may make a `guarded` call, while that is left behind or `ahead`.
   */
  readonly adopted: { readonly by: string; readonly guarded: ReadonlyArray<RecordedCall> }
  /** Gives nodes identities that exist already, in place of any earlier such entry. Nothing may take one that is `retired`. */
  readonly carried: { readonly nodes: ReadonlyArray<CarriedNode>; readonly retired?: ReadonlyArray<string> }
  /** The run has come to a carried step or child that was `ahead`. */
  readonly rejoined: { readonly id: string }
  /** Nodes that changed state, by position in the plan recorded last. */
  readonly nodes: ReadonlyArray<readonly [node: number, state: NodeState]>
  /** An attempt began, or was entered again. A quick sealed attempt has only its outcome. */
  readonly started: AttemptData
  readonly suspended: AttemptData
  readonly outcome: OutcomeData
  /** An irreversible attempt was abandoned, and nobody knows whether its effect happened. */
  readonly unknown: AttemptData
  /** A person says that an attempt's effect did not happen, so it may run. */
  readonly cleared: AttemptData & { readonly decidedBy: string }
  /** Further lines that an attempt logged, and the count of further ones that were not kept. Replay reads none. */
  readonly log: Pick<AttemptData, "key" | "attempt"> & {
    readonly lines: ReadonlyArray<LogLine>
    readonly dropped?: number
  }
  /**
   * A step has put something in its round's scope. The key `flow` stands for the flow itself. Each rollback has a further
   * entry with its id, and another once it `hasRun`. Version 0.1.0 wrote no `rollback`, and did not tell them apart.
   */
  readonly cleanup: StepName & { readonly rollback?: string | false; readonly hasRun?: true }
  /** These steps' finalizers and rollbacks died with a process. Under the key `flow`, some finalizer failed. */
  readonly cleanup_lost: { readonly steps: ReadonlyArray<StepName> }
  /** A `forEach` has its list, and begins. */
  readonly loop: LoopData
  readonly progress: LoopProgress
  /** A loop has collected this item's failure. After a crash it may say so twice. */
  readonly item_failed: { readonly index: number; readonly message: string }
  /** The round's undo is over. It `ran`, a person `skipped` it, or its node turned out not to have succeeded. */
  readonly undone: { readonly how: "ran" | "skipped" | "not_owed"; readonly by?: string }
  /** The last entry of a run. `exit` is its result. */
  readonly end: { readonly exitMasks?: Masks; readonly missedRollbacks?: ReadonlyArray<MissedRollback> }
}

export type EntryKind = keyof EntryData

/** A node of a stored plan. Its id is its parent's id followed by `segment`, so long chains stay small. */
export interface PlanNode {
  /** The position of its parent, which comes after it. The root has none and is last. */
  readonly parent?: number
  readonly segment: string
  readonly kind: string
  /** What it is to its parent. */
  readonly role?:
    | "body"
    | "member"
    | "step"
    | "source"
    | "first"
    | "next"
    | "subject"
    | "then"
    | "else"
    | "list"
    | "each"
    | "protected"
    | "failure"
    | "undoable"
    | "undo"
  /** The name of a member or of a step. */
  readonly name?: string
  /** What the graph calls a decision. */
  readonly label?: string
  /** `race`, `any` or `quorum`; `inline`, `child` or `handoff`; `barrier` or `bind`; `done` or `park`; `fail` or `collect`. */
  readonly mode?: string
  /** The tag of the action or flow that it calls. */
  readonly action?: string
  readonly tier?: Tier
  readonly effects?: Json
  readonly declaredAt?: { readonly path: string; readonly line: number }
}

/** The `graph` column of a plan. */
export interface StoredPlan {
  readonly nodes: ReadonlyArray<PlanNode>
  readonly edges: ReadonlyArray<readonly [from: number, to: number, reason: "value" | "continuation" | "failure"]>
}

/** The reasons that the engine gives a wait. `Flow.park` and `annotateWaiting` may give any other. */
export const waitReasons = {
  timer: "timer",
  event: "event",
  approval: "approval",
  child: "child",
  /** A failed step is backing off. */
  retry: "retry",
  /** The flow suspends on failure, and a resume tries the step again. */
  failure: "failure",
  /** A resume accepts that a recorded outcome is damaged. */
  evidence: "evidence",
  /** The run's flow, or one of its actions, is not loaded. */
  notRegistered: "not_registered",
  /** No live worker can reach the run's workspace, or has code as new as that which advanced it. */
  noWorker: "no_worker"
} as const

export interface Question {
  readonly name: string
  readonly kind: "ask" | "confirm" | "select" | "json"
  readonly prompt: string
  /** For a prompt that is a `Node.text`: its Markdown and the plain values in it, in turn. Together they spell it. */
  readonly promptParts?: ReadonlyArray<string> | undefined
  readonly options?: ReadonlyArray<string>
  readonly schema?: Json
  /** As the flow gave them. One with an @ is a person's address, and any other is a group's name. */
  readonly assignees?: ReadonlyArray<string>
  readonly context?: Json
  readonly excludeStarter?: boolean
  readonly attempt: number
  readonly maxAttempts: number
  /** Why the answer before this attempt was refused. */
  readonly rejection?: string
}

interface Reworded {
  readonly at: number
  readonly hasNewContext: boolean
  /** Who has been shown the present wording, and who has had an answer refused for want of that. */
  readonly readBy: ReadonlyArray<string>
  readonly refused: ReadonlyArray<string>
}

/** For fields of later steps, such as `pay: amount`: the digest of the value that each call was to be given. */
export type InputsAhead = Readonly<Record<string, ReadonlyArray<string>>>

/** A person has let an answer stand for another wording than its giver saw. */
export interface KeptAnswer {
  readonly revision: string
  /** The loaded code that was reviewed, and the other workers that were alive then. */
  readonly code: string
  readonly workers: ReadonlyArray<string>
}

/**
 * A wait's name says what it is: `WaitFor/<name>` a signal or a question, `Child/<id>` a run, `Retry/...` a backoff.
 * `Park/...` has no wake-up and lasts until the round is driven again. `Consent/...` is completed by a resume.
 * `Repeat/<step key>` holds a person's decision about a step that may repeat another.
 */
export interface WaitDetail {
  /** The id of the node that waits. */
  readonly node?: string
  readonly token?: string
  /** For a clock, the key of the step that sleeps on it. */
  readonly sleeper?: string
  /** For a deferred, the nodes that have asked for its token. */
  readonly issuers?: ReadonlyArray<string>
  /** For the verdict of a `raceAll`, the keys of the irreversible steps of the members that lost. */
  readonly losingSteps?: ReadonlyArray<string>
  /** The nodes that have used a signal. A handler is the empty string. */
  readonly readers?: ReadonlyArray<string>
  readonly question?: Question
  /** The loaded code that gave the question its prompt, its context and its routing. */
  readonly wordedBy?: string
  /** Set once the prompt or the context has changed while the question was open. */
  readonly reworded?: Reworded
  /** What a step would have asked in place of its answered question, when its run was held for that. */
  readonly wouldAsk?: Pick<Question, "prompt" | "promptParts" | "context">
  /** The fields of later steps that have a value which this question shows, or which this child was given. */
  readonly inputsAhead?: InputsAhead
  /** The node whose step was held for this answer at an irreversible action inside it. */
  readonly heldIn?: string
  readonly kept?: KeptAnswer
  /** The action that failed, or the flow that is awaited or missing. */
  readonly subject?: string
  readonly attempt?: number
  /** The failure or refusal behind the wait. */
  readonly message?: string
  /** The passwords in the message and the question. */
  readonly passwords?: ReadonlyArray<string>
  /** The prompt and the context without those passwords. A search looks here in their place. */
  readonly searchText?: string
  /** The whole failure, without its secrets, where no step has it on record. */
  readonly failure?: Json
}

export const quarantineCauses = [
  "operator",
  "ancestor",
  "outcome_unknown",
  "plan_changed",
  "evidence_corrupt",
  "restored",
  "crash_loop",
  "may_repeat",
  "undo_failed"
] as const
export type QuarantineCause = (typeof quarantineCauses)[number]

/** A step somewhere in a run's family. */
export interface EarlierStep {
  readonly runNo: number
  readonly runId: string
  readonly round: number
  /** The item of a loop that it is in. */
  readonly item?: ItemPlace
  readonly node?: string
  readonly key: string
  readonly hasResult: boolean
  /** It had another input, and is suspect only because its plan has lost it. */
  readonly hasOtherInput?: true
}

export interface HeldStep extends StepName {
  readonly node?: string
  /** Under `may_repeat`: the step's input, and the step whose call it may repeat. */
  readonly inputDigest?: string
  readonly earlier?: EarlierStep
}

export interface QuarantineDetail {
  /** The operator's reason, or the engine's account of what it found. */
  readonly message: string
  /** For the cause `ancestor`: the id of the run that an operator quarantined. */
  readonly through?: string
  readonly steps?: ReadonlyArray<HeldStep>
  /** Under `may_repeat`: the fingerprint of the code that was held. */
  readonly code?: string
  /** Under `plan_changed`: the fingerprints of the code that is known not to fit, oldest first. */
  readonly unfitCode?: ReadonlyArray<string>
}
