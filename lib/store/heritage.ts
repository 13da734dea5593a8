/** What a retry takes over from the runs before it, besides the steps that it keeps. These are stored forms. */
import type { RecordedCall } from "./entries.ts"

/**
 * A node that is to run again. A step's `id` is the key that it keeps. A child gets a new id, and `id` is its old one.
 * Pins go by node id, because a child's or a later round's plan is not known when they are written.
 */
export interface Pin extends RecordedCall {
  readonly node: string
  /** The execution under which the keys inside the step were derived. */
  readonly execution?: string
  /** Names the nodes of its plan that make the same call. While that stays the same, so does this node. */
  readonly among: string
  /** An irreversible step here was let off consent because it keeps its key. The run stops if it cannot. */
  readonly promised?: true
  /** For a child. */
  readonly heritage?: Heritage
}

/** For one round, which must have this flow and payload. */
export interface Heritage {
  readonly round: number
  readonly flow: string
  readonly payloadDigest: string
  readonly pins: ReadonlyArray<Pin>
  /** What succeeded inside a pinned step, or was started there, and must not get the same identity again. */
  readonly retired: ReadonlyArray<string>
  readonly later: ReadonlyArray<Heritage>
}

/** An irreversible step that has begun, or a run in which one may have. */
export interface Deed {
  /** The step's key, or the run's id. */
  readonly id: string
  /** The tag of the action, or of the run's flow. */
  readonly action: string
  /** A run is `open` while it may yet begin steps, and `deleted` once its record is gone. */
  readonly state: "succeeded" | "failed" | "unknown" | "open" | "deleted"
  readonly keyed?: true
  /** The key of the outermost step around it. */
  readonly inside?: string
  readonly startedAt?: number
  /** Where it is on record. */
  readonly seenAt: { readonly runId: string; readonly flow: string; readonly round?: number; readonly node?: string }
  /** The round of the retried run that led to it, and the node if that is known. */
  readonly round: number
  readonly node?: string
  /** What that node calls, and among which others. A later run's plan may have another node at its address. */
  readonly caller?: Pick<Pin, "action" | "child" | "among">
  /** A digest of the way from that node to it, by which a later doing of the same thing is known. */
  readonly within: string
}
