/** Builds an engine's parts, each from those before it. They are closed in the opposite order. */
import * as Clock from "effect/Clock"
import * as Context from "effect/Context"
import type * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import * as Latch from "effect/Latch"
import * as Layer from "effect/Layer"
import { makeFactory, PersistedQueueFactory, PersistedQueueStore } from "effect/persistence/PersistedQueue"
import { resolve } from "node:path"
import { Implementations, makeImplementations } from "../flow/Action/Implementations.ts"
import { FlowRuntime } from "../flow/FlowRuntime/port.ts"
import { HumanTask, Poll, Sleep, WaitFor } from "../flow/index.ts"
import { Database, type DatabaseError, layerDatabase } from "../store/database/Database.ts"
import type { Outbox } from "../store/outbox/model.ts"
import { maskEarlierSecrets } from "../store/secrets/upgrade.ts"
import { findTrouble } from "./analysis/check/runs.ts"
import { CodeChecks, makeCodeChecks } from "./analysis/CodeChecks.ts"
import { makePreviews, Previews } from "./analysis/Previews.ts"
import { Environments } from "./cache/environments.ts"
import { withCache } from "./cache/withCache.ts"
import { onClose, starting } from "./cluster/Cluster.ts"
import { makeEvents } from "./cluster/Events.ts"
import { connectSingle } from "./cluster/single.ts"
import { makeQuestions, Questions } from "./commands/Questions.ts"
import { makeRunCommands, RunCommands } from "./commands/RunCommands.ts"
import { makeQueueStore } from "./queue/store.ts"
import { ActiveRuns } from "./runtime/ActiveRuns.ts"
import { keepCatchingUp } from "./runtime/catchUp.ts"
import { Registry } from "./runtime/code/Registry.ts"
import { Drive } from "./runtime/Drive.ts"
import { EngineStatus, makeEngineStatus } from "./runtime/EngineStatus.ts"
import type { Environment } from "./runtime/Environment.ts"
import { makeRuntime } from "./runtime/flowRuntime.ts"
import { Followers } from "./runtime/following/Followers.ts"
import { Lifecycle, makeLifecycle } from "./runtime/Lifecycle.ts"
import { type Intercept, makeLocalWorker } from "./runtime/localWorker.ts"
import type { Observer } from "./runtime/Observer.ts"
import { Scheduler } from "./runtime/Scheduler.ts"
import { CurrentMiddleware, isCacheable, type Middleware, noWrapper, usesWorkspace } from "./runtime/step/middleware.ts"
import { keepFiringTimers } from "./runtime/Timers.ts"
import { guardRestores } from "./services/restore/guardRestores.ts"
import { makeRetention, Retention } from "./services/retention/Retention.ts"
import { keepResumingFitRuns } from "./services/resumeFitRuns.ts"
import { keepWakingUnserved } from "./services/wakeUnserved.ts"
import { RunDirectories } from "./workspace/RunDirectories.ts"
import type { SnapshotBoundary } from "./workspace/SnapshotBoundary.ts"
import { startWorkspaces } from "./workspace/start.ts"
import type { Workspace } from "./workspace/Workspace.ts"
import { WorkspaceHome } from "./workspace/WorkspaceHome.ts"

/** How an engine runs. */
export interface Tuning {
  /** The most runs that are driven at once: 1,000 by default. Others wait on disk. */
  readonly maxActiveRuns?: number | undefined
  /** How long an interrupted irreversible step may take to finish: 30 seconds by default. */
  readonly gracePeriod?: Duration.Input | undefined
  /** On PostgreSQL, the directory that holds workspaces and snapshots: `.signalbox` by default. */
  readonly workspaces?: string | undefined
}

interface Options extends Tuning {
  /** Stored runs are taken up only once the host says that all code is loaded. Otherwise more may come at any time. */
  readonly isHosted?: boolean | undefined
  readonly outbox?: Outbox | undefined
  readonly observer?: Observer | undefined
  readonly intercept?: Intercept | undefined
  /** Enters the code's fingerprint. A test may deploy another version of a flow whose source is the same. */
  readonly deployment?: string | undefined
}

type Resources = PersistedQueueFactory | PersistedQueueStore | Workspace | SnapshotBoundary

/** What every engine provides to flows. */
export type Services = FlowRuntime | Implementations | Resources

/** What every engine provides to its host and to operators. */
export type HostServices = Lifecycle | EngineStatus | Previews | CodeChecks | RunCommands | Questions | Retention

const systemActions = Layer.mergeAll(Sleep.layer, WaitFor.layer, HumanTask.layer, Poll.layer)

type ResourceParts = Parameters<typeof makeQueueStore>[0] & Parameters<typeof startWorkspaces>[0]

/** What steps are given beyond the journal: the queue, the cache and workspaces. */
const startResources = Effect.fnUntraced(function* (parts: ResourceParts, serving: Latch.Latch) {
  const queueStore = makeQueueStore(parts, serving)
  const queues = yield* Effect.provideService(makeFactory, PersistedQueueStore, queueStore)
  const workspaces = yield* startWorkspaces(parts, serving)
  const environments = new Environments()

  const middleware: Middleware = (dispatch, attempt, run) => {
    // A step that has waited goes on with what it has begun. Its result came from that wait, and is not for others.
    const hasWaited = dispatch.round.history.steps.get(dispatch.key)?.attempts.at(-1)?.state === "suspended"
    const under = isCacheable(dispatch) && !hasWaited ? environments.of(dispatch) : []
    const inner = under.length > 0 ? withCache(parts.writer, dispatch, under, run) : run
    return usesWorkspace(dispatch) ? workspaces.inWorkspace(dispatch, attempt, inner) : inner(noWrapper())
  }

  const services: Context.Context<Resources> = workspaces.services.pipe(
    Context.add(PersistedQueueStore, queueStore),
    Context.add(PersistedQueueFactory, queues),
    Context.add(CurrentMiddleware, middleware)
  )
  return { services, extend: (runtime: FlowRuntime["Service"]) => workspaces.extend(environments.noting(runtime)) }
})

const build = Effect.fnUntraced(function* (options: Options) {
  const { maxActiveRuns = 1_000, gracePeriod = "30 seconds", isHosted = false, outbox, observer, intercept } = options
  if (!Number.isSafeInteger(maxActiveRuns) || maxActiveRuns < 1) {
    return yield* Effect.die(new RangeError("maxActiveRuns must be a whole number of at least 1"))
  }
  const database = yield* Database
  const chosen = options.workspaces ?? (database.server && ".signalbox")
  const directory = database.directory ?? (chosen && resolve(chosen))
  yield* starting(() => maskEarlierSecrets(database.client))
  const restoreGuard = yield* guardRestores(directory)

  // This worker, and its place among the others.
  const { client, server } = database
  const postgres = server && (yield* Effect.promise(() => import("./cluster/postgres/connect.ts")))
  const connection = postgres ? yield* postgres.connectPostgres(client, server) : connectSingle(client)
  const ownClock = connection.clock ? Context.make(Clock.Clock, connection.clock) : Context.empty()
  const services = Context.merge(yield* Effect.context(), ownClock)
  const clock = Context.get(services, Clock.Clock)
  const now = () => clock.currentTimeMillisUnsafe()
  const [workerId, startedAt] = [crypto.randomUUID(), now()]
  const events = makeEvents()
  const onNewCode = () => void events.emit("workerChanged")
  const registry = new Registry(`${workerId}@${startedAt}`, services, onNewCode, options.deployment)
  const activeRuns = new ActiveRuns(maxActiveRuns)
  const self = { workerId, now, services, registry }
  const worker = makeLocalWorker({ ...self, startedAt, activeRuns, events, restoreGuard, outbox, observer, intercept })
  const { cluster, writer, reader } = yield* connection.join(worker)

  // What drives runs.
  const home = new WorkspaceHome(writer, directory)
  const runDirectories = new RunDirectories(home)
  const env: Environment = { ...self, reader, cluster, gracePeriod, workspaces: runDirectories }
  const followers = new Followers()
  const { drives, heldScopes } = activeRuns
  const driveParts = { env, writer, cluster, followers, heldScopes, workspaces: runDirectories, observer, isHosted }
  const scheduler = new Scheduler({
    activeRuns,
    cluster,
    events,
    isStoreDown: () => writer.failure !== undefined,
    makeDrive: (claim, known) => new Drive(driveParts, claim, known)
  })
  yield* onClose(() => scheduler.close())

  // What goes on in the background.
  yield* Effect.provideContext(keepFiringTimers(writer, events), services)
  yield* keepCatchingUp({ client, reader, events, drives, followers })
  yield* keepWakingUnserved({ events, cluster, activeRuns, writer, now })
  yield* keepResumingFitRuns({
    ...self,
    client,
    events,
    cluster,
    activeRuns,
    writer,
    findTrouble: (no) => findTrouble(env, no)
  })

  // What flows are given. Under a host, queue workers get nothing before all code is loaded, nor once it drains.
  const serving = Latch.makeUnsafe(!isHosted)
  const isClosing = () => activeRuns.state === "closing"
  const resources = yield* startResources(
    { ...self, reader, writer, cluster, events, home, runDirectories, isClosing },
    serving
  )
  // System actions have a table of their own, so that they are there whichever table a flow is composed over.
  const builtIn = makeImplementations()
  const driving = { writer, events, scheduler, activeRuns, followers }
  const port = resources.extend(makeRuntime({ ...env, ...driving, isHosted }, builtIn.get))
  const runtime = Context.make(FlowRuntime, port)
  yield* Effect.setContext(
    Layer.buildWithScope(Layer.fresh(systemActions), yield* Effect.scope),
    Context.add(runtime, Implementations, builtIn)
  )
  const provided = Context.mergeAll(resources.services, runtime, ownClock).pipe(
    Context.add(Implementations, makeImplementations())
  )
  registry.addBaseServices(provided)

  // What hosts and operators are given.
  const describeSelf = worker.describe
  return provided.pipe(
    Context.add(Lifecycle, makeLifecycle({ registry, activeRuns, scheduler, cluster, events, serving }, provided)),
    Context.add(EngineStatus, makeEngineStatus({ ...env, activeRuns, events, writer, describeSelf, directory })),
    Context.add(Previews, makePreviews(env)),
    Context.add(CodeChecks, makeCodeChecks(env)),
    Context.add(RunCommands, makeRunCommands({ ...env, ...driving, home })),
    Context.add(Questions, makeQuestions({ ...env, writer, events })),
    Context.add(Retention, makeRetention({ client, cluster, describeSelf, home, events, now }))
  )
})

/** An engine over a database that is already open. */
export const layerOverDatabase = (
  options: Options = {}
): Layer.Layer<Services | HostServices, DatabaseError, Database> => Layer.effectContext(build(options))

/** The engine as a host runs it, with its database. */
export const layerHosted = (
  options: Tuning & Pick<Options, "outbox" | "observer"> & { readonly database: string }
): Layer.Layer<Services | HostServices | Database, DatabaseError> =>
  Layer.provideMerge(layerOverDatabase({ ...options, isHosted: true }), layerDatabase(options.database))
