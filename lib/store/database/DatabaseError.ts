import * as Data from "effect/Data"

/** A database that could not be opened. `message` says why, and what to do about it. */
export class DatabaseError extends Data.TaggedError("signalbox/DatabaseError")<{
  readonly code: "invalid_url" | "unsupported" | "in_use" | "moved" | "foreign" | "newer" | "diverged" | "unavailable"
  readonly message: string
  readonly cause?: unknown
}> {}
