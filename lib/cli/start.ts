import * as Command from "effect/cli/Command"
import * as Effect from "effect/Effect"
import { serverSettings } from "./engineSettings.ts"

/** `signalbox start` */
export const start = Command.make("start", serverSettings, ({ flowsFile, ...flags }) =>
  Effect.promise(async () => {
    // Loaded late, so that --help does not wait for the engine.
    const { serve } = await import("../host/standalone.ts")
    await serve(flowsFile, flags)
  })
).pipe(Command.withDescription("Run the engine, the API and the console on a flows file"))
