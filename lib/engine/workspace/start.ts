/** Sets up one engine's workspaces, and keeps them tidy. */
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as FiberSet from "effect/FiberSet"
import type * as Latch from "effect/Latch"
import * as Schema from "effect/Schema"
import { FileBoundary } from "../../flow/Action/FileBoundary.ts"
import type { AnyWithProps } from "../../flow/Action/model.ts"
import { hasEnded } from "../../store/entries.ts"
import { findRunStates } from "../../store/fleet/reads.ts"
import { findHomeName } from "../../store/workspace/home.ts"
import { workspacesInUse } from "../../store/workspace/spells.ts"
import { type Events, watchRuns } from "../cluster/Events.ts"
import type { Dispatch } from "../runtime/step/identify.ts"
import type { Round } from "../runtime/round/Round.ts"
import type { Surround } from "../runtime/step/surroundings.ts"
import { removeOtherSnapshots } from "./fileSnapshots.ts"
import { guarded, visit } from "./guard.ts"
import { askingForPassedPaths } from "./passedPaths.ts"
import { reservingSeats } from "./reserve.ts"
import { defaultServices, type ServiceSources } from "./services.ts"
import { SnapshotBoundary } from "./SnapshotBoundary.ts"
import { tidy } from "./tidy.ts"
import { BeforeUse, Workspace } from "./Workspace.ts"
import { type WorkspaceParts, Workspaces } from "./Workspaces.ts"

/** A run that never rests has its snapshots pruned after this many steps. */
const stepsBetweenTidyings = 64

const checkBoundary = Schema.decodeUnknownEffect(Schema.UndefinedOr(FileBoundary))

const locate = Effect.fnUntraced(function* (
  { parts: { whereabouts, home } }: Workspaces,
  { action, services, round }: Dispatch
) {
  yield* Effect.mapError(
    checkBoundary(action.fileBoundary),
    ({ message }) => new TypeError(`The file boundary of the action "${action.name}" is not valid: ${message}`)
  ).pipe(Effect.orDie)
  const { directory } = Context.getUnsafe(services, Workspace)
  const given = yield* Effect.provideService(directory, BeforeUse, () => Effect.void)
  const checked = yield* Effect.promise(() => home.check(given))
  yield* whereabouts.note(round, checked)
  return checked
})

/** Nothing that an earlier process left is undone until `serving` opens, when any replaced services are known. */
export const startWorkspaces = Effect.fnUntraced(function* (
  parts: WorkspaceParts & ServiceSources & { readonly events: Events },
  serving: Latch.Latch
) {
  const { reader, home, events, cluster } = parts
  const { client } = reader
  const closeHome = Effect.promise(() => home.close())
  yield* Effect.addFinalizer(() => Effect.ignoreCause(closeHome, { log: true }))
  const workspaces = new Workspaces(parts)
  events.on("rejoined", () => workspaces.holdAgain())
  const services = defaultServices(parts, home)

  const inBackground = yield* FiberSet.makeRuntime<never, void, never>()
  const startTidying = (runNo: number) => {
    const tidied = Effect.andThen(serving.await, tidy(workspaces, runNo, Context.get(services, SnapshotBoundary)))
    inBackground(Effect.catchDefect(tidied, (defect) => Effect.logWarning("A workspace could not be tidied", defect)))
  }
  const tidyIfResting = Effect.fnUntraced(function* (runNo: number) {
    if (!(yield* Effect.promise(() => reader.run({ no: runNo })))?.owner) startTidying(runNo)
  })
  /** Takes note of the spells that other processes have left, and gives the names of their workspaces. */
  const findTraces = async () => {
    if (!(await findHomeName(client))) return undefined
    const inUse = await workspacesInUse(client, await home.identity())
    for (const { runNo, directory } of inUse) {
      const path = await home.pathOf(directory)
      if (!workspaces.traces.get(runNo)?.has(path)) workspaces.noteTraces(runNo, path, undefined)
    }
    return inUse.map(({ directory }) => directory)
  }
  // Behind a pooler this comes at every poll, so it must not take a statement for each run.
  const tidyEnded = Effect.gen(function* () {
    yield* Effect.promise(findTraces)
    const traced = new Set(workspaces.traces.keys())
    const runs = yield* Effect.promise(() => findRunStates(client, [...traced]))
    for (const { no, status } of runs) if (!hasEnded(status)) traced.delete(no)
    for (const runNo of traced) startTidying(runNo)
  })
  watchRuns(events, (runNos) => {
    if (runNos.size === 0) inBackground(tidyEnded)
    if (workspaces.traces.size === 0) return
    for (const runNo of runNos) if (workspaces.traces.has(runNo)) inBackground(tidyIfResting(runNo))
  })

  const inUse = yield* Effect.promise(findTraces)
  // Another worker may be taking a snapshot that is not yet on record.
  if (inUse && !cluster.isShared) {
    const removal = Effect.promise(async () => removeOtherSnapshots(await home.snapshots(), inUse))
    yield* Effect.ignoreCause(removal, { log: true })
  }
  for (const runNo of workspaces.traces.keys()) inBackground(tidyIfResting(runNo))

  const inWorkspace: Surround = Effect.fnUntraced(function* (dispatch, attempt, run) {
    const located = yield* Effect.exit(locate(workspaces, dispatch))
    if (Exit.isFailure(located)) return yield* run({ notes: {}, around: () => Effect.succeed(located) })
    const { runNo } = dispatch.round.address.lease
    const snapshots = Context.getUnsafe(dispatch.services, SnapshotBoundary)
    const noteTraces = Effect.sync(() => {
      if (workspaces.noteTraces(runNo, located.value, snapshots) % stepsBetweenTidyings === 0) startTidying(runNo)
    })
    return yield* Effect.ensuring(guarded(workspaces, located.value, dispatch, attempt, run), noteTraces)
  })

  const reserving = reservingSeats(workspaces, (dispatch) => locate(workspaces, dispatch))
  return {
    inWorkspace,
    reserving,
    askingForPassedPaths: (round: Round, action: AnyWithProps) => askingForPassedPaths(workspaces, round, action),
    services: Context.add(services, BeforeUse, (directory) => visit(workspaces, directory))
  }
})
