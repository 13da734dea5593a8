/** The one engine of this process. */
import type { EmbedOptions } from "./embed.ts"
import type { Host } from "./host.ts"
import { isBuilding } from "./prerender.ts"

const key = Symbol.for("signalbox/next")

const slot = globalThis as { [key]?: Promise<Host> | undefined }

const whileBuilding = 'Signalbox does not run during "next build". Call it only from what is rendered on request.'
const notRunning =
  'Signalbox is not running in this process. Start it with "await signalbox.register()" in instrumentation.ts.'

// Next writes a value in place of `process.browser` in whatever it bundles, and so leaves the engine out.
const hostLoader = (process as { browser?: boolean }).browser === undefined ? () => import("./host.ts") : undefined

/** The engine is loaded late, so that neither next.config nor a build loads the database's drivers. */
export const requireUnbundled = () => {
  if (hostLoader) return hostLoader
  throw new Error(
    'Next has bundled Signalbox. In next.config, wrap the settings in withSignalbox from "signalbox/next".'
  )
}

const open = async (options: EmbedOptions) => (await requireUnbundled()()).openHost(options)

export const start = async (options: EmbedOptions): Promise<void> => {
  if (isBuilding()) return
  await (slot[key] ??= open(options).catch((error: unknown) => {
    slot[key] = undefined
    throw error
  }))
}

export const stop = async (): Promise<void> => {
  await (await slot[key])?.close()
  slot[key] = undefined
}

/** Requests that come after this wait for the new code. Without an engine it does nothing. */
export const replaceFlows = (flows: EmbedOptions["flows"]): void =>
  void slot[key]?.then(
    (host) => host.replaceFlows(flows),
    // Whoever called `start` is told.
    () => {}
  )

export const runningHost = async (): Promise<Host | undefined> => slot[key]

export const whyNotRunning = () => ({ code: "not_running", message: isBuilding() ? whileBuilding : notRunning })
