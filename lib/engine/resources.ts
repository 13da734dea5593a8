/** What an engine gives its steps beyond the journal: the queue, the cache and workspaces. */
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import type * as Latch from "effect/Latch"
import { makeFactory, PersistedQueueFactory, PersistedQueueStore } from "effect/persistence/PersistedQueue"
import type { FlowRuntime } from "../flow/FlowRuntime/port.ts"
import { Environments } from "./cache/environments.ts"
import { withCache } from "./cache/withCache.ts"
import { makeQueueStore } from "./queue/store.ts"
import { CurrentMiddleware, isCacheable, type Middleware, noWrapper, usesWorkspace } from "./runtime/step/middleware.ts"
import type { SnapshotBoundary } from "./workspace/SnapshotBoundary.ts"
import { startWorkspaces } from "./workspace/start.ts"
import type { Workspace } from "./workspace/Workspace.ts"

export type Resources = PersistedQueueFactory | PersistedQueueStore | Workspace | SnapshotBoundary

type Parts = Parameters<typeof makeQueueStore>[0] & Parameters<typeof startWorkspaces>[0]

export const startResources = Effect.fnUntraced(function* (parts: Parts, serving: Latch.Latch) {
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
