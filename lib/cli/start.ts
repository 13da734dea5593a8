import * as Command from "effect/cli/Command"
import * as Effect from "effect/Effect"
import { defaults } from "../host/settings.ts"
import { engineSettings } from "./engineSettings.ts"
import { setting } from "./setting.ts"

/** `signalbox start` */
export const start = Command.make(
  "start",
  {
    port: setting("port", "PORT", `Port to listen on, or 0 for any free one (default ${defaults.port})`),
    ...engineSettings
  },
  ({ flowsFile, ...flags }) =>
    Effect.promise(async () => {
      // Loaded late, so that --help does not wait for the engine.
      const { serve } = await import("../host/standalone.ts")
      await serve(flowsFile, flags)
    })
).pipe(Command.withDescription("Run the engine, the API and the console on a flows file"))
