import type { Tier } from "../../store/entries.ts"

/** A step that an answer leads to. */
export interface Foreseen {
  /** A `flow` is a child or a next round whose own steps cannot be known yet. */
  readonly kind: "action" | "flow"
  readonly name: string
  readonly tier?: Tier
  /**
   * `next` follows with nothing else to wait for, `later` only after some other wait, and `maybe` depends on a result
   * that does not exist yet.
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
      /** Another run may be waiting for this one, and what that does next is not foreseen. */
      readonly hasDependents: boolean
    }
