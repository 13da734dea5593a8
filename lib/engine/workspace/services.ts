/** The `Workspace` and `SnapshotBoundary` that an engine provides. */
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import type { Environment } from "../runtime/Environment.ts"
import { CurrentRound } from "../runtime/round/Round.ts"
import { makeFileSnapshots } from "./fileSnapshots.ts"
import { SnapshotBoundary } from "./SnapshotBoundary.ts"
import { announced, Workspace } from "./Workspace.ts"
import type { WorkspaceHome } from "./WorkspaceHome.ts"

export type ServiceSources = Pick<Environment, "registry" | "services">

const defaults = new WeakSet<object>()

/**
 * Finds a service that the user provided in place of the default. An action's Layer captures the default, which would
 * hide one merged beside it in a flows file, so the default looks for its replacement at each use.
 */
const replacement = <I, S extends object>(sources: ServiceSources, key: Context.Key<I, S>): S | undefined =>
  [sources.registry.current.baseServices, sources.services]
    .map((services) => Context.getOrUndefined(services, key))
    .find((service) => service !== undefined && !defaults.has(service))

export const defaultServices = (sources: ServiceSources, home: WorkspaceHome) => {
  const ownDirectory = Effect.flatMap(CurrentRound, (round) =>
    round
      ? Effect.promise(() => home.workspaceOf(round.address.runId))
      : Effect.die(new Error("A workspace belongs to a run, and this code is not part of one"))
  )
  const workspace = Workspace.of({
    directory: Effect.suspend(() => replacement(sources, Workspace)?.directory ?? announced(ownDirectory))
  })

  const files = makeFileSnapshots(
    () => home.pathOf("snapshots"),
    (directory) => home.nameOf(directory)
  )
  const chosen = () => replacement(sources, SnapshotBoundary) ?? files
  const snapshots = SnapshotBoundary.of({
    snapshot: (...given) => chosen().snapshot(...given),
    restore: (...given) => chosen().restore(...given),
    diff: (...given) => chosen().diff(...given),
    prune: (...given) => chosen().prune?.(...given) ?? Effect.void
  })

  defaults.add(workspace).add(snapshots)
  return Context.add(Context.make(Workspace, workspace), SnapshotBoundary, snapshots)
}
