/** What a scenario's flows reach outside themselves. */
import type * as Effect from "effect/Effect"
import type { Workspace } from "../../workspace/Workspace.ts"
import type { StepShape } from "./scenario.ts"

export interface Outside {
  /** Does a step's work, and gives a value that no other call gives. */
  readonly work: (step: StepShape, input: unknown) => Effect.Effect<string, string, Workspace>
  /** Whether this flow's code is the changed one. */
  readonly isChanged: (tag: string) => boolean
  /** What impure code reads: one for predicates, and one for the body of each flow. */
  readonly coin?: () => boolean
  readonly isRegrouped?: (tag: string) => boolean
  readonly parksOnFailure?: boolean
}
