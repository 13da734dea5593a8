/** What a change would do to a run, supposing that each step which it starts succeeds. */
import type { NodeState, QuarantineCause, StoredPlan, Tier } from "../../../store/entries.ts"

export interface UndoAhead {
  readonly round: number
  readonly node: string
  /** The action or flow that it undoes, and the first that it calls. */
  readonly action?: string | undefined
  readonly undoAction?: string | undefined
}

type StepEffect = "replay" | "run" | "wait" | "undecided"

/** A step of the current round. One that can no longer be reached has none. */
export interface NodeEffect {
  readonly id: string
  readonly action: string
  readonly effect: StepEffect
  /** For a child or a next round, the highest tier among its steps. There is none if its plan cannot be known yet. */
  readonly tier?: Tier
  /** For an undecided step: it may run before the run next waits. */
  readonly mayRunNow?: true
  /** It is in flight, and is left to finish. */
  readonly underWay?: true
}

/** Calls of one action that the command leads to, in this round, a child or a next round. */
export interface Calls {
  readonly action: string
  /** The names of the steps of `Node.steps()` that the calls are in, outermost first. */
  readonly stepNames?: ReadonlyArray<string>
  readonly tier: Tier
  /** How many will run before the run next waits, and how many more may. */
  readonly will: number
  readonly may: number
  /** It may also run for each item of a list that is not known yet. Each such place counts once in `may`. */
  readonly perItem?: true
}

/** A loop of the current round that is under way or ahead. */
export interface LoopEffect {
  readonly id: string
  /** The length of its list, and how many items have yet to finish. Both are missing while the list is not known. */
  readonly total?: number
  readonly left?: number
  /** The actions and flows that its items call, each once. */
  readonly steps: ReadonlyArray<Pick<NodeEffect, "action" | "tier">>
}

/**
 * `waits` makes progress and then parks, and `parks_again` makes none. `quarantined` is held, again or still. With
 * `refused` the command changes nothing. A flow that has a handler in place of a plan is always `undecided`.
 */
type Outcome = "completes" | "fails" | "waits" | "parks_again" | "undecided" | "quarantined" | "refused"

export interface Consequences {
  readonly outcome: Outcome
  readonly cause?: QuarantineCause
  /** Why the run would get no further, where a reason is known. */
  readonly message?: string
  readonly nodes: ReadonlyArray<NodeEffect>
  readonly calls: ReadonlyArray<Calls>
  readonly loops: ReadonlyArray<LoopEffect>
  /** Flows that may start, whose steps cannot be known yet. */
  readonly unseenFlows: ReadonlyArray<string>
  /** The names of the open questions that would be withdrawn. */
  readonly withdraws: ReadonlyArray<string>
  /** The undos that the run would go on to, in order. Only a run that would fail, or is undoing, has any. */
  readonly undos?: ReadonlyArray<UndoAhead>
  /** The plan that the loaded code has, and each node's state in it, by position. */
  readonly drawing?: { readonly plan: StoredPlan; readonly states: ReadonlyArray<NodeState | undefined> }
}

export const nothingRuns = { nodes: [], calls: [], loops: [], unseenFlows: [], withdraws: [] } as const

export const addCalls = (total: Map<string, Calls>, more: Calls): void => {
  const key = JSON.stringify([more.tier, more.action, more.stepNames])
  const known = total.get(key)
  const { will = 0, may = 0 } = known ?? {}
  total.set(key, { ...known, ...more, will: will + more.will, may: may + more.may })
}
