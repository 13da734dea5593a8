/** The shapes of a retry: a new run that takes up an ended one from one of its steps. */
import type { NodeState, StoredPlan, Tier } from "../../../store/entries.ts"
import type { IrreversibleAttempt } from "../../../store/inherited.ts"

/** Why something that the first run had begun is not kept. */
export type Because =
  | "chosen"
  | "dependent"
  | "unfinished"
  | "failed"
  | "rolled_back"
  | "undone"
  | "damaged"
  | "changed"
  | "race"
  | "workspace"

/** Whether a step that runs again has the invocation key that it had. */
export type KeyStatus = "kept" | "new" | "uncertain"

/** A step or a child of the plan that the new run would follow. */
export interface PlannedStep {
  readonly id: string
  readonly action: string
  readonly tier: Tier | undefined
  /** A `new` one had not begun. */
  readonly effect: "keep" | "repeat" | "new"
  readonly because: Because | undefined
  readonly key: KeyStatus | undefined
  readonly answeredBy: string | undefined
}

/** Something irreversible that the new run may do a second time. */
export interface Repeat extends Pick<IrreversibleAttempt, "id" | "action" | "state" | "startedAt" | "seenAt"> {
  readonly key: KeyStatus
  readonly needsConsent: boolean
}

/** A node of some round of some run. */
type SeenAt = {
  readonly runId: string
  readonly flow: string
  readonly round: number
  readonly node: string
}

/** A step or a flow that began in the arm of a catch, and that the new run would know nothing of. */
export interface Recovery {
  readonly action: string
  readonly seenAt: SeenAt
}

/** A finished step or child that a recovery may have undone. The operator must say whether it did. */
export interface MaybeUndone {
  readonly id: string
  readonly action: string
  readonly startedAt: number | undefined
  readonly seenAt: SeenAt
  /** The operator has said that it was undone, so it runs again. */
  readonly undone: boolean
}

export interface Obstacle {
  readonly code: "would_fail" | "not_reached" | "still_unfit" | "workspace_lost"
  readonly message: string
}

export interface RetryPoint {
  readonly node: string
  /** By default the last. */
  readonly round?: number | undefined
  /** The ids of the `doubts` that the operator says were undone. */
  readonly undone?: ReadonlyArray<string> | undefined
}

export interface RetryPreview {
  readonly round: number
  readonly flow: string
  readonly plan: StoredPlan
  /** How far what is kept takes the new run, by position in `plan`. */
  readonly states: ReadonlyArray<NodeState | undefined>
  /** The chosen node in `plan`, unless the loaded code has dropped it. */
  readonly from: string | undefined
  readonly steps: ReadonlyArray<PlannedStep>
  readonly repeats: ReadonlyArray<Repeat>
  readonly recoveries: ReadonlyArray<Recovery>
  readonly doubts: ReadonlyArray<MaybeUndone>
  /** The names of the signals that the first run received and never used. */
  readonly signals: ReadonlyArray<string>
  readonly workspace: "copied" | "rebuilt" | undefined
  readonly obstacle: Obstacle | undefined
  readonly state: string
}

export interface RetryRequest extends RetryPoint {
  readonly state: string
  /** The repeats that need consent, and have it. */
  readonly consent: ReadonlyArray<string>
  /** The ids of the `doubts` that the operator says were not undone. */
  readonly stands?: ReadonlyArray<string> | undefined
}
