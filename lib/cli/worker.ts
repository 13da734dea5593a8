import * as Command from "effect/cli/Command"
import * as Effect from "effect/Effect"
import { engineSettings } from "./engineSettings.ts"
import { setting } from "./setting.ts"

/** `signalbox worker` */
export const worker = Command.make(
  "worker",
  { port: setting("port", "PORT", "Port for probes and metrics (default: none is opened)"), ...engineSettings },
  ({ flowsFile, ...flags }) => Effect.promise(async () => (await import("../host/worker.ts")).work(flowsFile, flags))
).pipe(Command.withDescription("Run the engine alone on a flows file, with no API and no console"))
