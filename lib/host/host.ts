/** Composes the engine and the API into one running Signalbox. */
import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import { AsyncLocalStorage } from "node:async_hooks"
import { makeServer } from "../api/server.ts"
import { openEngine } from "./engine.ts"
import type { FlowsSource } from "./flowsSource.ts"
import { makeLocalAccess } from "./localAccess.ts"
import { LogsAreJson, say } from "./monitor/logs.ts"
import { isProbe } from "./monitor/probes.ts"
import { mount } from "./mount.ts"
import { originsOf, type Settings } from "./settings.ts"
import type { StartError } from "./StartError.ts"

/** The web server in front of a host. */
export interface Front {
  readonly port: number
  /** Readies the console once the host is mounted, and gives the way to let requests in. */
  readonly prepare: Effect.Effect<() => void, StartError>
}

/**
 * Starts Signalbox. No stored run is touched until everything that can fail has succeeded. Closing the scope drains,
 * then closes the API, the front, the flows, the engine and the database, in that order.
 */
export const startHost = Effect.fnUntraced(function* (
  settings: Settings,
  listen: Effect.Effect<Front, StartError, Scope.Scope>,
  source?: FlowsSource
): Effect.fn.Return<void, StartError, Scope.Scope> {
  const { services, notifier, probes, begin } = yield* openEngine(settings, source)

  const front = yield* listen
  const origins = originsOf(settings, front.port)
  const { adminToken, oidc } = settings
  const local = makeLocalAccess(settings, front.port)
  const server = yield* makeServer({ origins, adminToken, shell: local?.shell, oidc, notifier }).pipe(
    Effect.provideContext(services)
  )
  const handler = (request: Request) =>
    isProbe(request) ? probes(request) : (local?.prove(request) ?? server.handler(request))
  // Bound to this moment, so that a run does not carry the state of the Next request that started it.
  mount({ handler: AsyncLocalStorage.bind(handler), guardPage: AsyncLocalStorage.bind(server.guardPage) })
  const signInLink = yield* server.signInLink
  const letIn = yield* front.prepare

  yield* begin(origins[0])
  letIn()
  if (local) yield* local.publish

  yield* say(`Signalbox is running at ${origins[0]}`)
  if (signInLink === undefined) return
  // Logs that are collected have more readers than there should be admins.
  const isCollected = yield* LogsAreJson
  yield* say(isCollected ? "To sign in, run signalbox admin-link." : `Sign in with this one-time link: ${signInLink}`)
})
