/** The engine and the API as a guest in an app's process. */
import * as Cause from "effect/Cause"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Scope from "effect/Scope"
import { AsyncLocalStorage } from "node:async_hooks"
import { setMaxListeners } from "node:events"
import { makeServer } from "../api/server.ts"
import { type Supplier, supply } from "../auth/supplied.ts"
import { Lifecycle } from "../engine/runtime/Lifecycle.ts"
import { makeKeyCheck } from "../host/console/key.ts"
import { openEngine } from "../host/engine.ts"
import { logServices, say } from "../host/monitor/logs.ts"
import { isProbe } from "../host/monitor/probes.ts"
import { withoutPasswords } from "../host/passwords.ts"
import { graceSeconds } from "../host/process.ts"
import { originsOf, textOf } from "../host/settings.ts"
import { StartError } from "../host/StartError.ts"
import { detachBody, detachSignal } from "./detach.ts"
import type { EmbedOptions } from "./embed.ts"
import { type AppFlows, fixedFlows, reloadingFlows } from "./flows.ts"
import { readAppSettings, readInboxUrl } from "./settings.ts"
import { stopOnSignals } from "./shutdown.ts"

/** Either the app says who a request is from, or it came through the console, which a browser reached at that host. */
type Arrival = { readonly url?: URL } & ({ readonly supplier: Supplier } | { readonly consoleHost: string })

export interface Host {
  readonly serve: (request: Request, arrival: Arrival) => Promise<Response>
  readonly isConsoleKey: (key: string) => Promise<boolean>
  readonly replaceFlows: (flows: EmbedOptions["flows"]) => void
  /** Whether the app is stopping, and no run will move again in this process. */
  readonly isDrained: () => boolean
  readonly close: () => Promise<void>
}

const compose = Effect.fnUntraced(function* (flows: AppFlows, { inboxUrl }: EmbedOptions, isDevelopment: boolean) {
  const appInbox = yield* readInboxUrl(inboxUrl)
  const settings = yield* readAppSettings(process.env)
  const isConsoleKey = yield* makeKeyCheck(process.env)
  const { services, notifier, probes, begin } = yield* openEngine(settings, flows.source)
  const origins = originsOf(settings, settings.port)
  const { adminToken, oidc } = settings
  const options = { origins, adminToken, oidc, notifier, isEmbedded: true }
  const server = yield* Effect.provideContext(makeServer(options), services)
  // An app's production logs have more readers than there should be admins.
  const signInLink = isDevelopment ? yield* server.signInLink : undefined
  yield* begin(origins[0], appInbox)

  yield* say("Signalbox is running in this app.")
  if (signInLink) yield* say(`Once "signalbox console" runs, sign in to it with this one-time link: ${signInLink}`)
  return {
    isConsoleKey,
    ownHost: new URL(origins[0]!).host,
    handler: (request: Request) => (isProbe(request) ? probes(request) : server.handler(request)),
    drain: Context.get(services, Lifecycle).drain(`${graceSeconds} seconds`)
  }
})

const asError = (cause: Cause.Cause<unknown>) => {
  const error = Cause.squash(cause)
  const why = error instanceof StartError ? error.message : Cause.pretty(cause)
  return new Error(`Signalbox could not start. ${withoutPasswords(why)}`)
}

/** The server knows only the console's origins. Where the app's own requests come from, the route has checked. */
const headersFor = ({ headers }: Request, arrival: Arrival, ownHost: string) => {
  const isConsole = "consoleHost" in arrival
  const kept = isConsole ? headers : [...headers].filter(([name]) => name !== "origin" && name !== "sec-fetch-site")
  const passed = new Headers(kept)
  passed.set("host", isConsole ? arrival.consoleHost : ownHost)
  return passed
}

export const openHost = async (options: EmbedOptions): Promise<Host> => {
  const outside = AsyncLocalStorage.snapshot()
  const isDevelopment = process.env.NODE_ENV === "development"
  const flows = isDevelopment ? reloadingFlows(options.flows) : fixedFlows(options.flows)
  const scope = Scope.makeUnsafe()
  const services = logServices(textOf("log-format", {}, process.env))
  const run = <A>(effect: Effect.Effect<A>) => outside(() => Effect.runPromiseWith(services)(effect))

  const opened = await run(Effect.exit(Scope.provide(compose(flows, options, isDevelopment), scope)))
  if (Exit.isFailure(opened)) {
    await run(Scope.close(scope, opened))
    throw asError(opened.cause)
  }
  const { isConsoleKey, ownHost, handler, drain } = opened.value

  let isDrained = false
  const stopping = new AbortController()
  setMaxListeners(0, stopping.signal)
  let closed: Promise<void> | undefined
  const close = () => (closed ??= run(Scope.close(scope, Exit.void)))
  const forgetSignals = stopOnSignals({
    // The API stays open, since the requests and the `after` callbacks that Next lets finish may need it.
    drain: async () => {
      stopping.abort()
      await run(drain)
      isDrained = true
    },
    close
  })

  return {
    serve: async (request, arrival) => {
      await outside(flows.settled)
      const init = { method: request.method, body: request.body, duplex: "half" }
      const [headers, signal] = [headersFor(request, arrival, ownHost), detachSignal(outside, request.signal)]
      const passed = new Request(arrival.url ?? request.url, { ...init, headers, signal })
      const response = await outside(handler, "supplier" in arrival ? supply(passed, arrival.supplier) : passed)
      // Next waits for every open response before it exits, and this kind never ends by itself.
      const isEndless = response.headers.get("content-type") === "text/event-stream"
      return detachBody(outside, response, isEndless ? stopping.signal : undefined)
    },
    isConsoleKey,
    replaceFlows: (next) => outside(flows.replace, next),
    isDrained: () => isDrained,
    close: () => close().finally(forgetSignals)
  }
}
