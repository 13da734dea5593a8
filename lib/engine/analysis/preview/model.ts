/** What a person is shown before a command or an answer. */
import type { Tier } from "../../../store/entries.ts"
import type { Consequences } from "../lookAhead/model.ts"

export interface CommandPreview extends Consequences {
  readonly round: number
  readonly flow: string
  /** Another run waits for this one, and what that does next is not foreseen. */
  readonly hasDependents: boolean
  /** The descendants that a resume frees and those that stay held, and the queue items that then go to workers. */
  readonly family?: { readonly freed: number; readonly staysHeld: number; readonly queueItems: number }
  /** The ancestor whose quarantine still holds the run. */
  readonly heldThrough?: string
  /** The token that ties the command to this preview. A run that is under way keeps changing, so it has none. */
  readonly state?: string
}

/** A step that an answer leads to. */
export interface Foreseen {
  /** A `flow` is a child or a next round whose own steps cannot be known yet. */
  readonly kind: "action" | "flow"
  readonly name: string
  readonly tier?: Tier
  /**
   * `next` follows with nothing else to wait for, `later` only after some other wait, and `maybe` depends on a result
   * that does not exist yet, for whether it runs or for whether it has to wait.
   */
  readonly when: "next" | "later" | "maybe"
  /** Its node, if it is in the question's own round, and else the flow that it belongs to. */
  readonly node?: string
  readonly flow?: string
}

/** What an answer would lead to, supposing that every step succeeds. */
export type Forecast =
  | { readonly _tag: "Unknown"; readonly reason: string }
  | {
      readonly _tag: "Known"
      /** In the order of the plan. */
      readonly steps: ReadonlyArray<Foreseen>
      /** What becomes of the run after them. It is `open` while it has more to wait for or to decide. */
      readonly ending: "completes" | "fails" | "open"
      /** Another run waits for this one. What that does once this one ends is among the steps, and not in the ending. */
      readonly hasDependents: boolean
    }
