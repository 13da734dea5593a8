import * as Argument from "effect/cli/Argument"
import * as Command from "effect/cli/Command"
import * as Effect from "effect/Effect"
import { consolePort } from "../host/console/link.ts"
import { engineSettings } from "./engineSettings.ts"
import { setting } from "./setting.ts"

/** `signalbox console` */
export const consoleCommand = Command.make(
  "console",
  {
    url: Argument.String("URL").pipe(
      Argument.withDescription("The app's Signalbox route, such as http://localhost:3000/api/signalbox")
    ),
    port: setting("port", "PORT", `Port to listen on (default ${consolePort})`),
    host: engineSettings.host,
    "public-url": engineSettings["public-url"]
  },
  ({ url, ...flags }) =>
    Effect.promise(async () => {
      const { serveConsole } = await import("../host/console/serve.ts")
      await serveConsole(url, flags)
    })
).pipe(Command.withDescription("Serve the console for an engine that runs inside your Next.js app"))
