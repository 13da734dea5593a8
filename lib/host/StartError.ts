import * as Data from "effect/Data"

/** A reason that Signalbox cannot start. `message` is all that the person at the terminal sees. */
export class StartError extends Data.TaggedError("signalbox/StartError")<{ readonly message: string }> {}
