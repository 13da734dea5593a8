/** The host as `signalbox start` runs it: our own HTTP server, with the prebuilt console behind it. */
import * as Effect from "effect/Effect"
import { existsSync } from "node:fs"
import type { IncomingMessage, ServerResponse } from "node:http"
import { createRequire } from "node:module"
import { join } from "node:path"
import { startHost } from "./host.ts"
import { packageRoot } from "./installation.ts"
import { listen } from "./listen.ts"
import { ownProcess } from "./process.ts"
import { type Flags, readSettings, type Settings } from "./settings.ts"
import { StartError } from "./StartError.ts"

type Handler = (request: IncomingMessage, response: ServerResponse) => Promise<void>

const prepareConsole = Effect.fnUntraced(function* (hostname: string, port: number) {
  if (!existsSync(join(packageRoot, ".next/BUILD_ID"))) {
    return yield* new StartError({ message: `The console is not built. Run "npm run build" in ${packageRoot}.` })
  }
  // Next declares a default export, but its module is the function itself.
  const next: typeof import("next").default.default = createRequire(import.meta.url)("next")
  const app = next({ dev: false, dir: packageRoot, hostname, port })
  yield* Effect.promise(() => app.prepare())
  return app.getRequestHandler()
})

const front = Effect.fnUntraced(function* (settings: Settings) {
  let letIn: (handler: Handler) => void
  // Requests that come early wait here.
  const ready = new Promise<Handler>((resolve) => (letIn = resolve))
  const port = yield* listen(settings, (request, response) => {
    ready
      .then((handle) => handle(request, response))
      .catch((error: unknown) => {
        console.error(error)
        response.destroy()
      })
  })
  return { port, prepare: Effect.map(prepareConsole(settings.host, port), (handler) => () => letIn(handler)) }
})

/** Takes over the process, and serves `flowsFile` until a signal. */
export const serve = (flowsFile: string, flags: Flags): Promise<void> =>
  ownProcess(
    Effect.flatMap(readSettings(flowsFile, flags, process.env), (settings) => startHost(settings, front(settings)))
  )
