/** What a join asks of its runtime, so that it is never decided while one of its members is in mid-payment. */
import type * as Effect from "effect/Effect"

/** One call of a plan, or one member of a `raceAll`. */
export interface Contestant {
  /** The `DispatchSite` under which it runs. */
  readonly site: string
  /** The waits of the children that it has come to in this drive. */
  readonly childWaits: ReadonlySet<string>
  readonly hasSettled: boolean
  /** It has failed, and its race would go on without telling anyone. */
  readonly isFailureDropped: boolean
}

export interface ChildPolicy {
  /** Waits for a child that has taken an irreversible step to end or park, and not only for the step in flight. */
  readonly mayFinish: boolean
  /** Cancels the children, so that they begin no irreversible step while the verdict is being recorded. */
  readonly cancel: boolean
}

/** The record of the irreversible steps that contestants have begun, at any depth. */
export interface IrreversibleWork {
  /** Lasts as long as a join waits for the steps that follow a payment. */
  readonly gracePeriod: Effect.Effect<void>
  /**
   * `unfinished` if a step has begun and has no outcome, or is backing off after a throw or a timeout.
   * Children count once `awaitChildren` has looked at them.
   */
  readonly progressOf: (contestant: Contestant) => "none" | "unfinished" | "done"
  /** Whether it has slept, or has been woken by a wait. */
  readonly hasWaited: (contestant: Contestant) => boolean
  readonly hasChildren: (contestant: Contestant) => boolean
  /** Whether any of these deferreds is complete. */
  readonly isAnyDone: (deferredNames: Iterable<string>) => boolean
  /**
   * Gives nothing once no child is in the middle of an irreversible step. If one is parked there, or has left an
   * outcome unknown, it gives the deferreds to suspend on before asking again.
   */
  readonly awaitChildren: (
    contestants: ReadonlyArray<Contestant>,
    policy: ChildPolicy
  ) => Effect.Effect<ReadonlyArray<string> | undefined>
  /** Records, with the verdict of a `raceAll`, which irreversible steps its losers have begun. */
  readonly noteLosers: (verdictName: string, losers: ReadonlyArray<Contestant>) => void
  /** Holds the run until a person has said what their unfinished steps did. */
  readonly holdForDecision: (contestants: ReadonlyArray<Contestant>) => void
  /** The same for contestants that have failed, if a step of theirs may have taken effect. Gives whether one may. */
  readonly holdIfInDoubt: (contestants: ReadonlyArray<Contestant>) => boolean
}
