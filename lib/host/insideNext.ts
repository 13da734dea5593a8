/** The host as `next dev` and `next start` run it, behind a server that Next has already opened. */
import * as Effect from "effect/Effect"
import { join } from "node:path"
import { startHost } from "./host.ts"
import { packageRoot } from "./installation.ts"
import { confineToLoopback } from "./loopback.ts"
import { ignorePreviewKey } from "./previewKey.ts"
import { ownProcess } from "./process.ts"
import { readSettings } from "./settings.ts"

/** Takes over the process, and resolves once runs can be served. Next holds requests until then. */
export const boot = (): Promise<void> =>
  ownProcess(
    {},
    Effect.gen(function* () {
      const flowsFile = process.env.SIGNALBOX_FLOWS || join(packageRoot, "examples/flows.ts")
      // Next puts the port that it took in PORT.
      const settings = yield* readSettings(flowsFile, { port: process.env.PORT }, process.env)
      // Next listens on every interface unless its command line says otherwise.
      if (["127.0.0.1", "::1", "localhost"].includes(settings.host)) confineToLoopback(settings.port)
      ignorePreviewKey(settings.port)
      yield* startHost(settings, Effect.succeed({ port: settings.port, prepare: Effect.succeed(() => {}) }))
    })
  )
