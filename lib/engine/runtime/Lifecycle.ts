/** How a host starts, reloads and stops its engine. */
import * as Context from "effect/Context"
import * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import type * as Latch from "effect/Latch"
import type { FlowRuntime } from "../../flow/FlowRuntime/port.ts"
import type { Cluster } from "../cluster/Cluster.ts"
import type { Events } from "../cluster/Events.ts"
import type { ActiveRuns } from "./ActiveRuns.ts"
import type { Registry } from "./code/Registry.ts"
import { makeReplaceFlows } from "./code/replaceFlows.ts"
import { refuseSharedChildNames } from "./code/sharedChildNames.ts"
import type { Scheduler } from "./Scheduler.ts"

interface Parts {
  readonly registry: Registry
  readonly activeRuns: ActiveRuns
  readonly scheduler: Pick<Scheduler, "open" | "drain">
  readonly cluster: Pick<Cluster, "announce">
  readonly events: Events
  /** Open while queue workers may be given items. */
  readonly serving: Latch.Latch
}

/** `provided` is what the engine provides to flows. */
export const makeLifecycle = (parts: Parts, provided: Context.Context<FlowRuntime>) => {
  const { registry, activeRuns, scheduler, cluster, serving } = parts
  return {
    /** Adds the services that the flows' Layer provides, and takes up no run. */
    provide: (services: Context.Context<never>) => Effect.sync(() => registry.addBaseServices(services)),
    /** Dies if the plans of the registered flows lead to two different flows of one name. */
    checkNames: Effect.suspend(() => refuseSharedChildNames(registry.named())),
    /** Says that all code is loaded, and takes up stored runs. `services` is what the flows' Layer provides. */
    begin: (services: Context.Context<never>) =>
      Effect.promise(async () => {
        registry.addBaseServices(services)
        scheduler.open()
        // If this fails, the next poll says it.
        await cluster.announce().catch(() => undefined)
        // A drain may have begun meanwhile.
        if (activeRuns.isOpen) serving.openUnsafe()
      }),
    /**
     * Builds a Layer apart, then puts it in the place of all the flows at once. If it fails, or its check does, nothing
     * changes. The Layer that it replaces is closed once no step, queue item or rollback needs it, and at the latest
     * with the scope.
     */
    replaceFlows: makeReplaceFlows(parts, provided),
    /** Starts no more steps, gives those in flight `grace` to finish, and releases every run. */
    drain: (grace: Duration.Input) =>
      Effect.andThen(
        serving.close,
        Effect.promise(() => scheduler.drain(Duration.toMillis(grace)))
      )
  }
}

export class Lifecycle extends Context.Service<Lifecycle, ReturnType<typeof makeLifecycle>>()("signalbox/Lifecycle") {}
