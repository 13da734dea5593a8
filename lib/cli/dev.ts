import * as Argument from "effect/cli/Argument"
import * as Command from "effect/cli/Command"
import * as Effect from "effect/Effect"
import { serverSettings } from "./engineSettings.ts"

/** `signalbox dev` */
export const dev = Command.make(
  "dev",
  {
    ...serverSettings,
    flowsFile: Argument.File("FLOWS_FILE").pipe(
      Argument.withDescription("The flows file"),
      Argument.withDefault("flows.ts")
    )
  },
  ({ flowsFile, ...flags }) =>
    Effect.promise(async () => (await import("../host/dev/develop.ts")).develop(flowsFile, flags))
).pipe(Command.withDescription("As start, but read .env and reload the flows at each save"))
