import * as Argument from "effect/cli/Argument"
import * as Command from "effect/cli/Command"
import * as Effect from "effect/Effect"
import { defaults } from "../host/settings.ts"
import { setting } from "./setting.ts"

/** `signalbox start` */
export const start = Command.make(
  "start",
  {
    flowsFile: Argument.String("FLOWS_FILE").pipe(
      Argument.withDescription("A TypeScript or JavaScript file whose default export is a Layer")
    ),
    port: setting("port", "PORT", `Port to listen on, or 0 for any free one (default ${defaults.port})`),
    host: setting("host", "HOST", `Address to listen on (default ${defaults.host})`),
    database: setting("database", "URL", `Where runs are kept (default ${defaults.database})`),
    "public-url": setting("public-url", "URL", "The address that people use, behind a proxy or another name")
  },
  ({ flowsFile, ...flags }) =>
    Effect.promise(async () => {
      // Loaded late, so that --help does not wait for the engine.
      const { serve } = await import("../host/standalone.ts")
      await serve(flowsFile, flags)
    })
).pipe(Command.withDescription("Run the engine, the API and the console on a flows file"))
