/** The runs that this worker has in memory, and its places for more. Only the scheduler changes the counts. */
import type * as Scope from "effect/Scope"
import type { Drive } from "./Drive.ts"

export class ActiveRuns {
  readonly drives = new Map<number, Drive>()
  /** The same drives, by their run's id. */
  readonly drivesById = new Map<string, Drive>()
  /** The open scopes of parked runs that hold finalizers, by run. Nothing else of a parked run is in memory. */
  readonly heldScopes = new Map<number, Scope.Closeable>()
  state: "waiting" | "open" | "draining" | "closing" = "waiting"
  /** Older runs may be waiting on disk for a place. */
  mayHaveWork = true
  /** Places that are kept for claims on their way to the store. */
  reserved = 0
  /** Places that are kept for the runs which the commit under way has made pending. */
  spare = 0
  /** Places that drives have given up while they wait for another run. */
  lent = 0

  constructor(readonly capacity: number) {}

  get isOpen(): boolean {
    return this.state === "open"
  }

  get isStopping(): boolean {
    return this.state === "draining" || this.state === "closing"
  }

  get free(): number {
    return this.capacity + this.lent - this.drives.size - this.reserved - this.spare
  }

  /** The free places that no older run is waiting for. */
  get unwanted(): number {
    return this.isOpen && !this.mayHaveWork ? Math.max(this.free, 0) : 0
  }

  /** Gives how many places it keeps. They are free again when a commit is next heard of. */
  keepSparePlaces(wanted: number): number {
    this.spare = 0
    return (this.spare = Math.min(wanted, this.unwanted))
  }
}
