/**
 * Notices that a database has been put back to an earlier state.
 *
 * An engine raises a count in the database as it works, and then writes that count to a mark outside the database. A
 * restore sets the count back and leaves the mark, so a mark that is ahead proves that commits were lost.
 */
import type { Sql } from "../direct.ts"
import type { Held } from "./hold.ts"

export interface RestoreGuard {
  /** Raises the count in this transaction. Call the result once that has committed, and it writes the mark. */
  readonly raiseCount: (sql: Sql) => Promise<() => void>
  /** A server can be restored while an engine runs, so there the engine must call `check` at this interval. */
  readonly repeated?: { readonly everyMillis: number; readonly check: () => Promise<void> }
  readonly close: () => Promise<void>
}

export interface GuardOptions {
  /** Where the marks of a PostgreSQL database go. A SQLite file has its mark beside it. */
  readonly directory: string | undefined
  readonly onRestore: (held: Held) => void
  /** Told once, if no mark can be written. */
  readonly onUnwritable: (error: Error) => void
}

/** Resolves once any restore that has happened is dealt with. */
export type StartGuard = (options: GuardOptions) => Promise<RestoreGuard>
