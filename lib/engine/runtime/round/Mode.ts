/** What a round is opened for. Only a drive has a writer, so nothing else can change the run. */
import type * as Scope from "effect/Scope"
import type { AnyWithProps } from "../../../flow/Action/model.ts"
import type { Writer } from "../../../store/write/Writer.ts"
import type { Observer } from "../Observer.ts"
import type { Waits } from "./Waits.ts"

/** The run is claimed, and its steps really run. */
interface Driving {
  readonly kind: "drive"
  readonly writer: Writer
  readonly observer: Observer | undefined
  /** Where the round's finalizers go. It may hold some from before the run parked. */
  readonly scope: Scope.Closeable
  /** The run's workspaces, as they were on record at its claim. */
  readonly files: string | null
  readonly hasNewCode: boolean
}

/** Recorded steps replay on the loaded code, and no step begins. */
export interface Rehearsal {
  readonly kind: "rehearsal"
  /** Evaluates the branches that the run has decided again. Otherwise that happens only if the code has changed. */
  readonly asksAgain?: boolean
  /** It is to find out whether the loaded code fits the record, and so replays every finished item of a loop too. */
  readonly checksFit?: boolean
  /** It may take the results of finished items from earlier previews. */
  readonly isPreview?: boolean
}

/** A rehearsal in which some steps may run, on a copy of the record in memory. */
interface DryRun {
  readonly kind: "dryRun"
  readonly hasNewCode: boolean
  /** Called for each step or child that would begin, and returns whether it may. A child has no `action`. */
  readonly admits: (waits: Waits, nodeId: string | undefined, action?: AnyWithProps) => boolean
}

export type Mode = Driving | Rehearsal | DryRun
