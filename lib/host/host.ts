/** Composes the database, the engine, a flows file and the API into one running Signalbox. */
import * as Console from "effect/Console"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import type * as Scope from "effect/Scope"
import { AsyncLocalStorage } from "node:async_hooks"
import { makeServer } from "../api/server.ts"
import { Control } from "../engine/Control.ts"
import { layerHosted } from "../engine/hosted.ts"
import { makeNotifier } from "../notify/Notifier.ts"
import { recipientsIn } from "../operator/tasks/directory.ts"
import { Database } from "../store/database/Database.ts"
import { buildFlows, loadFlowsFile } from "./flowsFile.ts"
import { mount } from "./mount.ts"
import { graceSeconds } from "./process.ts"
import { originsOf, type Settings } from "./settings.ts"
import { StartError } from "./StartError.ts"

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
  listen: Effect.Effect<Front, StartError, Scope.Scope>
): Effect.fn.Return<void, StartError, Scope.Scope> {
  const file = yield* loadFlowsFile(settings.flowsFile)

  const scope = yield* Effect.scope
  const memoMap = yield* Layer.makeMemoMap
  const notifier = yield* makeNotifier(settings.notifications)
  const hosted = layerHosted({ database: settings.database, outbox: notifier.outbox })
  const engine = yield* Layer.buildWithMemoMap(hosted, memoMap, scope).pipe(
    Effect.mapError((error) => new StartError({ message: error.message }))
  )
  const flows = yield* buildFlows(file, memoMap, scope).pipe(Effect.provideContext(engine))

  const front = yield* listen
  const origins = originsOf(settings, front.port)
  const { adminToken, oidc } = settings
  const server = yield* makeServer({ origins, adminToken, oidc, notifier }).pipe(Effect.provideContext(engine))
  // Bound to this moment, so that a run does not carry the state of the Next request that started it.
  mount({ handler: AsyncLocalStorage.bind(server.handler), guardPage: AsyncLocalStorage.bind(server.guardPage) })
  const signInLink = yield* server.signInLink
  const letIn = yield* front.prepare

  const control = Context.get(engine, Control)
  yield* Effect.addFinalizer(() => control.drain(`${graceSeconds} seconds`))
  yield* control.begin(flows)
  const recipientsOf = recipientsIn(Context.get(engine, Database).client)
  yield* notifier.send({ origin: origins[0]!, recipientsOf }).pipe(Effect.provideContext(engine))
  letIn()

  yield* Console.log(`Signalbox is running at ${origins[0]}`)
  if (signInLink !== undefined) yield* Console.log(`Sign in with this one-time link: ${signInLink}`)
})
