import * as Argument from "effect/cli/Argument"
import * as Command from "effect/cli/Command"
import * as Flag from "effect/cli/Flag"
import * as Effect from "effect/Effect"
import { defaults } from "../host/settings.ts"
import { setting } from "./setting.ts"

/** `signalbox check` */
export const check = Command.make(
  "check",
  {
    flowsFile: Argument.File("FLOWS_FILE").pipe(
      Argument.withDescription("The flows file that is about to be deployed")
    ),
    database: setting("database", "URL", `The database to read (default ${defaults.database})`),
    json: Flag.Boolean("json").pipe(Flag.withDescription("Print the report as JSON"), Flag.withDefault(false))
  },
  ({ flowsFile, ...flags }) =>
    Effect.promise(async () => (await import("../host/checkCommand.ts")).runCheck(flowsFile, flags))
).pipe(Command.withDescription("List the open runs that a flows file would quarantine or leave without their flow"))
