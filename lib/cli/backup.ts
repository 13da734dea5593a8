import * as Argument from "effect/cli/Argument"
import * as Command from "effect/cli/Command"
import * as Effect from "effect/Effect"
import { defaults } from "../host/settings.ts"
import { setting } from "./setting.ts"

/** `signalbox backup` */
export const backup = Command.make(
  "backup",
  {
    destination: Argument.String("DIRECTORY").pipe(Argument.withDescription("Where to put it. It must not exist yet")),
    database: setting("database", "URL", `The SQLite database (default ${defaults.database})`)
  },
  ({ destination, ...flags }) =>
    Effect.promise(async () => (await import("../host/transfer.ts")).backUpCommand(destination, flags))
).pipe(Command.withDescription("Back up a SQLite database with its workspaces, while Signalbox runs or not"))
