/** The shapes of an adoption: moving a parked run to the plan that the loaded code gives it. */
import type { Wording } from "../../../flow/human/wording.ts"
import type { Step } from "../../../store/history.ts"
import type { StoredPlan, Tier } from "../../../store/entries.ts"

/** For a recorded step, the node of the current plan that it is, or null to leave it behind. */
export type Choices = Readonly<Record<string, string | null>>

export type LeftBecause =
  | "removed"
  | "input_changed"
  | "not_reached"
  | "result_unfit"
  | "declaration_changed"
  | "withdrawn"
  | "chosen"

/** A question that was answered as `was`, and that the loaded code would ask as `now`. */
export interface RewordedAnswer {
  readonly name: string
  readonly was: Wording
  readonly now: Wording
}

/** A step or a child that the run has begun, and what becomes of it. */
export interface MappedStep {
  /** Its node in the recorded plan, which is the same in every run of that plan. If it has no node, its `key`. */
  readonly id: string
  readonly key: string
  readonly action: string
  readonly kind: "step" | "child"
  readonly tier: Tier | undefined
  readonly state: "succeeded" | "failed" | "open"
  /** The wait's id, if it has asked a question. */
  readonly question: { readonly waitId: number; readonly isAnswered: boolean } | undefined
  readonly from: string | undefined
  /** While it is `undecided`, this is only what the order of the plans suggests. */
  readonly to: string | undefined
  /** An `unchecked` step is kept, but its input will be known only once a new step has run. */
  readonly fate: "kept" | "unchecked" | "undecided" | "left"
  readonly because: LeftBecause | undefined
  /** The nodes that a person may choose for it. There are none if it is simply kept. */
  readonly candidates: ReadonlyArray<string>
  /** The nodes that may repeat its work: any of it if it is left behind, and otherwise what it did inside. */
  readonly repeatedBy: ReadonlyArray<string>
  /** The irreversible actions and the child flows that it has begun inside. */
  readonly inside: ReadonlyArray<string>
  /** The answers in it whose questions the loaded code words differently. */
  readonly reworded: ReadonlyArray<RewordedAnswer>
  readonly needsConsent: boolean
  readonly record: Step | undefined
}

export interface Obstacle {
  readonly code: "plan_fits" | "flow_missing" | "no_plan" | "code_broken" | "decide_first" | "still_unfit"
  readonly message: string
}

export interface Proposal {
  readonly flow: string
  readonly round: number
  /** The token that ties a command to this proposal. */
  readonly state: string
  /** Equal for runs whose plans differ in the same way, and which leave the same steps behind. */
  readonly difference: string
  /** What keeps the run from simply going on. */
  readonly misfit: string | undefined
  /** Why the plan cannot be adopted. */
  readonly obstacle: Obstacle | undefined
  readonly current: StoredPlan | undefined
  readonly added: ReadonlyArray<string>
  readonly removed: ReadonlyArray<string>
  readonly steps: ReadonlyArray<MappedStep>
  /** The calls of the current plan that have yet to begin, and may. */
  readonly toRun: ReadonlyArray<string>
  /** The races that the run has decided and that have no match in the current plan, so they would run again. */
  readonly forgottenJoins: ReadonlyArray<string>
  readonly wouldFail: boolean
}

export interface Adoption {
  readonly state: string
  readonly choices: Choices
  /** The steps that need consent, and have it. */
  readonly consent: ReadonlyArray<string>
  /** Given when many runs are adopted together. Choices about steps that this run has not begun are then ignored. */
  readonly difference?: string | undefined
}

export interface AlikeQuery {
  readonly flow: string
  readonly difference: string
  readonly choices: Choices
  /** Only runs with a higher number are looked at. */
  readonly after: number
}

export interface AlikePage {
  readonly runs: ReadonlyArray<{ readonly id: string; readonly state: string }>
  readonly next: number | undefined
}
