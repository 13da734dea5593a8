/** What the engine hands to the writer, and what it hears back after each commit. */
import type { Transaction } from "../database/Database.ts"
import type { EndStatus, EntryKind } from "../entries.ts"
import type { EntryRow } from "../history.ts"
import type { MaybeInItem } from "../loops/model.ts"
import type { Outbox } from "../outbox/model.ts"

/** A driver's claim on a run. The writer keeps the changes of one lease in order, and the store fences them by it. */
export interface Lease {
  readonly runNo: number
  readonly epoch: number
}

/** What a driver is told of the run that it has claimed. */
export interface Claim extends Lease {
  readonly id: string
  readonly flow: string
  readonly round: number
  readonly wakes: number
  /** The loaded code that last drove the run, before this claim. */
  readonly code: string
  readonly crashes: number
  readonly startedAt: number
  readonly cancelRequestedAt: number | null
  readonly files: string | null
  readonly declinedBy?: ReadonlyArray<string> | undefined
}

export interface NewEntry extends MaybeInItem {
  readonly round: number
  readonly seq: number
  readonly kind: EntryKind
  readonly at: number
  readonly data: string
  readonly input?: string | undefined
  readonly exit?: string | undefined
  readonly call?: string | undefined
}

export interface Append {
  readonly _tag: "Append"
  readonly lease: Lease
  /** Read when the commit begins, so that bookkeeping can gather until then. */
  readonly entry: () => NewEntry
  /** The start of an attempt, which is refused once the run is cancelled or quarantined. */
  readonly begins?: boolean
}

interface PutPlan {
  readonly _tag: "PutPlan"
  readonly lease: Lease
  readonly digest: string
  readonly graph: string
  readonly at: number
}

/** A deferred as its round knows it. */
export interface WaitState extends MaybeInItem {
  readonly name: string
  readonly state: string
  readonly reason: string | null
  readonly wakeAt: number | null
  readonly dueAt: number | null
  readonly childNo: number | null
  readonly detail: string | null
  readonly exit: string | null
  readonly openedAt: number | null
  readonly settledAt: number | null
  readonly settledRank: number | null
}

export interface RoundRows {
  /** Its entries, in order. */
  readonly rows: ReadonlyArray<EntryRow>
  readonly waits: ReadonlyArray<WaitState>
}

/** Makes a wait as its driver wants it, but never undoes a completion. */
export interface PutWait {
  readonly _tag: "PutWait"
  readonly lease: Lease
  readonly round: number
  readonly wait: WaitState
  readonly at: number
}

export interface Admit {
  readonly _tag: "Admit"
  /** The parent's lease, for a child. */
  readonly lease: Lease | undefined
  readonly id: string
  readonly flow: string
  readonly key: string | undefined
  readonly hasThrowawayId?: boolean | undefined
  readonly parent: { readonly round: number; readonly attached: boolean } | undefined
  readonly startedBy: string | undefined
  /** Why they started it, for the audit log. */
  readonly reason?: string | undefined
  /** Claims the run as it is admitted, if it may be claimed. Without one it queues. */
  readonly owner: string | undefined
  readonly code: string
  readonly opening: NewEntry
}

/** There is a `claim` if the run was claimed as it was stored. */
export type Admitted =
  | { readonly no: number; readonly claim: Claim | undefined; readonly hasEarlyCompletions: boolean }
  | undefined

/** Lets go of a run that has not ended. It becomes pending instead of parked if it was woken since `wakes`. */
export interface Release {
  readonly _tag: "Release"
  readonly lease: Lease
  readonly status: "suspended" | "pending"
  readonly wakes: number
  readonly waitReason: string | undefined
  readonly wakeAt: number | undefined
  /** The loaded code, once it is known to fit the run. */
  readonly code: string | undefined
  /** This engine, if it keeps the run's finalizers. */
  readonly heldBy?: string | undefined
  /** The workers that have found that they cannot drive the run, if this is one more. */
  readonly declinedBy?: ReadonlyArray<string> | undefined
  readonly at: number
}

/** Ends a round: with the run, or by opening the next. A cancel or a quarantine that came first refuses it. */
export interface EndRound {
  readonly _tag: "EndRound"
  readonly lease: Lease
  readonly round: number
  readonly status: EndStatus | "handoff"
  readonly fault: string | undefined
  /** The round's finalizers have run, so there is no going back. */
  readonly isFinal: boolean
  /** How many steps have a rollback that was due and did not run. */
  readonly owedRollbacks?: number
  /** On a handoff: the round has really ended in this way, and the rounds that follow are for its undos. */
  readonly undoEndsAs?: "failed" | "cancelled" | undefined
  /** The `end` entry, or the next round's opening. */
  readonly entry: NewEntry
}

export type RoundEnded = { readonly carriesSignals: boolean } | undefined

/** A deferred that is completed from outside its run. */
export interface Completion {
  readonly runId: string
  /** Without one, the run's current round. */
  readonly round: number | undefined
  readonly name: string
  readonly exit: string
  readonly at: number
  /** For a person's signal. */
  readonly audit?: { readonly actor: string; readonly reason: string | undefined; readonly detail: string } | undefined
}

/** Any other change. To refuse, `run` returns the reason. If it throws, the whole commit fails. */
export interface Command {
  readonly _tag: "Command"
  readonly lease: Lease | undefined
  readonly run: (tx: Transaction, news: News) => Promise<unknown>
  /** It sends raw statements only, so its commit needs no transaction of Prisma's client. */
  readonly isRaw?: boolean | undefined
  /**
   * Set if, for a parked run, `run` would only record this completion and return nothing. A commit may then use
   * `wakeAlone`.
   */
  readonly completes?: Completion | undefined
}

export type Change = Append | PutPlan | PutWait | Admit | Release | EndRound | Command

export interface Results {
  readonly Append: boolean
  readonly PutPlan: undefined
  readonly PutWait: undefined
  readonly Admit: Admitted
  readonly Release: undefined
  readonly EndRound: RoundEnded
  readonly Command: unknown
}

export interface Completed {
  readonly runNo: number
  readonly round: number
  readonly name: string
  readonly exit: string
  readonly settledAt: number
  readonly settledRank: number
}

/** What a commit did that someone in this process may be waiting to hear. */
export class News {
  readonly changed = new Set<number>()
  readonly completed: Array<Completed> = []
  readonly cancelled: Array<number> = []
  readonly quarantined: Array<number> = []
  /** Runs that this engine has claimed, and must now drive. */
  readonly claimed: Array<Claim> = []
  /** The rounds of those whose claim has read them too. */
  readonly rounds = new Map<number, RoundRows>()
  /** Some run has become pending. Whoever sets this also adds that run to `changed`. */
  hasWork = false
  /** Pending runs were left for any engine that has a place: ordinary ones, or suspects (see `suspectAfter`). */
  hasOffers = false
  hasSuspects = false
  /** The queues that may have an item to take. */
  readonly queues = new Set<string>()
  /** A worker has come, gone or loaded other flows. */
  hasNewFleet = false
  /** The earliest timer that was armed. */
  dueAt = Infinity
  hasNotices = false

  /** Without an `outbox`, the commit writes no notices. */
  constructor(readonly outbox?: Outbox) {}
}
