/** What a retry takes over from the runs before it, besides the steps that it keeps. These are stored forms. */
import type { RecordedCall } from "./entries.ts"

/**
 * The key of a step that a retry runs again, so that the outside system sees the same idempotency key. For a child,
 * which gets a new id, `id` is its old one. These are matched by node id, because the plan of a child or of a later
 * round is not known when they are written. The stored field for a list of them is `pins`.
 */
export interface InheritedKey extends RecordedCall {
  readonly node: string
  /** The execution under which the keys inside the step were derived. */
  readonly execution?: string
  /** Names the nodes of its plan that make the same call. While that stays the same, so does this node. */
  readonly among: string
  /** An irreversible step here needed no consent, because it keeps its key. The run stops if it cannot. */
  readonly promised?: true
  /** `node` is an address in an item of a loop. */
  readonly isInItem?: true
  /** For a child. */
  readonly heritage?: InheritedKeys
}

/** The keys of one round, stored as its `heritage`. They apply only if the round has this flow and payload. */
export interface InheritedKeys {
  readonly round: number
  readonly flow: string
  readonly payloadDigest: string
  readonly pins: ReadonlyArray<InheritedKey>
  /** What succeeded inside a step that keeps its key, or was started there, and must not get the same identity again. */
  readonly retired: ReadonlyArray<string>
  readonly later: ReadonlyArray<InheritedKeys>
}

/** An irreversible step that has begun, or a run in which one may have. */
export interface IrreversibleAttempt {
  /** The step's key, or the run's id. */
  readonly id: string
  /** The tag of the action, or of the run's flow. */
  readonly action: string
  /** A run is `open` while it may yet begin steps, and `deleted` once its record is gone. */
  readonly state: "succeeded" | "failed" | "unknown" | "open" | "deleted"
  readonly keyed?: true
  /** An undo has taken its effect back, so it may run again without consent. */
  readonly isUndone?: true
  /** The key of the outermost step around it. */
  readonly inside?: string
  readonly startedAt?: number
  /** Where it is on record. */
  readonly seenAt: { readonly runId: string; readonly flow: string; readonly round?: number; readonly node?: string }
  /** The round of the retried run that led to it, and the node if that is known. */
  readonly round: number
  readonly node?: string
  /** What that node calls, and among which others. A later run's plan may have another node at its address. */
  readonly caller?: Pick<InheritedKey, "action" | "child" | "among">
  /** A digest of the way from that node to it, by which a later doing of the same thing is known. */
  readonly within: string
}
