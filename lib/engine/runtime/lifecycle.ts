/** How a host starts, reloads, watches and stops its engine. */
import * as Context from "effect/Context"
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import type * as Latch from "effect/Latch"
import type { FlowRuntime } from "../../flow/FlowRuntime/port.ts"
import type { WorkerRow } from "../../store/fleet/workers.ts"
import type { Writer } from "../../store/write/Writer.ts"
import type { Cluster } from "../cluster/Cluster.ts"
import { type Events, watchRuns } from "../cluster/Events.ts"
import { allWorkers, statusOf } from "../cluster/workerStatus.ts"
import type { ActiveRuns } from "./ActiveRuns.ts"
import type { Registry } from "./code/Registry.ts"
import { makeReplaceFlows } from "./code/replaceFlows.ts"
import type { Scheduler } from "./Scheduler.ts"

export type Health = { readonly ok: true } | { readonly ok: false; readonly message: string }

interface Parts {
  readonly registry: Registry
  readonly activeRuns: ActiveRuns
  readonly scheduler: Pick<Scheduler, "open" | "drain">
  readonly cluster: Cluster
  readonly events: Events
  readonly writer: Pick<Writer, "failure">
  readonly describeSelf: () => WorkerRow
  /** Open while queue workers may be given items. */
  readonly serving: Latch.Latch
  readonly workerId: string
  readonly directory: string | undefined
}

/** `provided` is what the engine provides to flows. */
export const makeLifecycle = (parts: Parts, provided: Context.Context<FlowRuntime>) => {
  const { registry, activeRuns, scheduler, cluster, events, writer, describeSelf, serving } = parts
  return {
    /** This engine's `id` in the table of workers. */
    workerId: parts.workerId,
    /** Where this engine keeps files: beside a SQLite database, or `--workspaces`. */
    directory: parts.directory,
    /** Says that all code is loaded, and takes up stored runs. `services` is what the flows' Layer provides. */
    begin: (services: Context.Context<never>) =>
      Effect.promise(async () => {
        registry.beneath = Context.merge(registry.beneath, services)
        scheduler.open()
        // If this fails, the next poll says it.
        await cluster.announce().catch(() => undefined)
        serving.openUnsafe()
      }),
    /**
     * Builds a Layer apart, then puts it in the place of all the flows at once. If it fails, nothing changes. The Layer
     * that it replaces is closed once no step, queue item or rollback needs it, and at the latest with the scope.
     */
    replaceFlows: makeReplaceFlows(parts, provided),
    /** Starts no more steps, gives those in flight `grace` to finish, and releases every run. */
    drain: (grace: Duration.Input) =>
      Effect.andThen(
        serving.close,
        Effect.promise(() => scheduler.drain(Duration.toMillis(grace)))
      ),
    /** Calls `listener` after each commit with the `no` of every run that it changed, or with none if any may have. */
    watch: (listener: (runNos: ReadonlySet<number>) => void) => watchRuns(events, listener),
    health: (): Health => {
      if (writer.failure) return { ok: false, message: writer.failure.message }
      return activeRuns.isOpen ? { ok: true } : { ok: false, message: "The engine is starting or shutting down" }
    },
    /** This process, as it is now. */
    self: () => {
      const self = describeSelf()
      return statusOf(self, self)
    },
    /** Every process on the database, this one included. */
    workers: () => Effect.promise(() => allWorkers(cluster, describeSelf))
  }
}
