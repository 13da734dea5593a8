import * as Argument from "effect/cli/Argument"
import * as Command from "effect/cli/Command"
import * as Effect from "effect/Effect"

/** `signalbox copy` */
export const copy = Command.make(
  "copy",
  {
    from: Argument.String("FROM").pipe(Argument.withDescription("The file: URL of a database that is not in use")),
    to: Argument.String("TO").pipe(Argument.withDescription("The postgres:// URL of a schema that is new or empty"))
  },
  ({ from, to }) => Effect.promise(async () => (await import("../host/transfer.ts")).copyCommand(from, to))
).pipe(Command.withDescription("Copy a SQLite database into PostgreSQL, open runs included"))
