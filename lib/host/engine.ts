/** What every host has: the database, the engine and the flows over them. */
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import { layerHosted } from "../engine/layer.ts"
import { Lifecycle } from "../engine/runtime/Lifecycle.ts"
import { keepPruning } from "../engine/services/retention/Retention.ts"
import { makeNotifier } from "../notify/Notifier.ts"
import { recipientsIn } from "../operator/tasks/directory.ts"
import { Database } from "../store/database/Database.ts"
import { type FlowsSource, loadedOnce } from "./flowsSource.ts"
import { makeMonitor } from "./monitor/monitor.ts"
import { makeProbes } from "./monitor/probes.ts"
import { graceSeconds } from "./process.ts"
import type { Settings } from "./settings.ts"
import { StartError } from "./StartError.ts"

/** Does all that can fail, and touches no stored run until `begin`. */
export const openEngine = Effect.fnUntraced(function* (
  settings: Settings,
  source: FlowsSource = loadedOnce(settings.flowsFile)
) {
  const build = yield* source

  const scope = yield* Effect.scope
  const memoMap = yield* Layer.makeMemoMap
  const notifier = yield* makeNotifier(settings.notifications)
  const { metrics, observer } = yield* makeMonitor(settings)
  const { database, maxActiveRuns, workspaces } = settings
  const hosted = layerHosted({ database, maxActiveRuns, workspaces, observer, outbox: notifier.outbox })
  const services = yield* Layer.buildWithMemoMap(hosted, memoMap, scope).pipe(
    Effect.mapError((error) => new StartError({ message: error.message }))
  )
  const beginFlows = yield* Effect.provideContext(build(memoMap, scope), services)
  const probes = yield* Effect.provideContext(makeProbes(metrics), services)

  /** Takes up runs, and drains when the scope closes. Without an `origin` for links, it sends no notifications. */
  const begin = Effect.fnUntraced(function* (origin: string | undefined, appInbox?: string) {
    const lifecycle = Context.get(services, Lifecycle)
    yield* Effect.addFinalizer(() => lifecycle.drain(`${graceSeconds} seconds`))
    yield* beginFlows
    const recipientsOf = recipientsIn(Context.get(services, Database).client, appInbox !== undefined)
    if (origin !== undefined) yield* notifier.send({ origin, appInbox, recipientsOf })
    const { retentionMillis } = settings
    if (retentionMillis) yield* keepPruning(retentionMillis, metrics?.counters.notePruned)
  }, Effect.provideContext(services))

  return { services, notifier, probes, begin }
})
