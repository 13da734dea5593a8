/** The host as `signalbox start` runs it: our own HTTP server, with the prebuilt console behind it. */
import * as Cause from "effect/Cause"
import * as Effect from "effect/Effect"
import type { NextServerOptions } from "next/dist/server/next.js"
import { existsSync } from "node:fs"
import type { IncomingMessage, ServerResponse } from "node:http"
import { createRequire } from "node:module"
import { join } from "node:path"
import { startHost } from "./host.ts"
import { packageRoot } from "./installation.ts"
import { listen } from "./listen.ts"
import { ignorePreviewKey } from "./previewKey.ts"
import { assumeProduction, ownProcess } from "./process.ts"
import { type Flags, readSettings, type Settings } from "./settings.ts"
import { StartError } from "./StartError.ts"

type Handler = (request: IncomingMessage, response: ServerResponse) => Promise<void>

type CreateNext = (options: NextServerOptions) => { prepare: () => Promise<void>; getRequestHandler: () => Handler }

/** Next says how long its settings took to load, whatever it is told. That line is not JSON, and not about the user's project. */
const hushNext = () => {
  const log = console.log.bind(console)
  console.log = (...parts: ReadonlyArray<unknown>) => {
    if (typeof parts[0] !== "string" || !parts[0].includes(" Running next.config.ts took ")) log(...parts)
  }
}

const prepareConsole = Effect.fnUntraced(function* (hostname: string, port: number) {
  if (!existsSync(join(packageRoot, ".next/BUILD_ID"))) {
    return yield* new StartError({ message: `The console is not built. Run "npm run build" in ${packageRoot}.` })
  }
  hushNext()
  // Next declares a default export, but its module is the function itself.
  const next: CreateNext = createRequire(import.meta.url)("next")
  const app = next({ dev: false, dir: packageRoot, hostname, port })
  yield* Effect.promise(() => app.prepare())
  return app.getRequestHandler()
})

/** Next answers a path that it cannot decode with a 500. */
const refuseMalformed = (request: IncomingMessage, response: ServerResponse): boolean => {
  try {
    decodeURIComponent(request.url?.split("?")[0] ?? "")
    return false
  } catch {
    response.writeHead(400, { "content-type": "application/json" })
    response.end(JSON.stringify({ code: "malformed", message: "The path is not valid percent-encoded UTF-8." }))
    return true
  }
}

/** Our own HTTP server, and the console. */
export const front = Effect.fnUntraced(function* (settings: Pick<Settings, "host" | "port">) {
  const log = Effect.runSyncWith(yield* Effect.context())
  let letIn: (handler: Handler) => void
  // Requests that come early wait here.
  const ready = new Promise<Handler>((resolve) => (letIn = resolve))
  const port = yield* listen(settings, (request, response) => {
    if (refuseMalformed(request, response)) return
    ready
      .then((handle) => handle(request, response))
      .catch((error: unknown) => {
        log(Effect.logError("A request failed", Cause.die(error)))
        response.destroy()
      })
  })
  ignorePreviewKey(port)
  return { port, prepare: Effect.map(prepareConsole(settings.host, port), (handler) => () => letIn(handler)) }
})

/** Takes over the process, and serves `flowsFile` until a signal. */
export const serve = (flowsFile: string, flags: Flags): Promise<void> => {
  assumeProduction()
  return ownProcess(
    flags,
    Effect.flatMap(readSettings(flowsFile, flags, process.env), (settings) => startHost(settings, front(settings)))
  )
}
