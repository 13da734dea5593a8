/** Sets up one engine's workspaces, and keeps them tidy. */
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as FiberSet from "effect/FiberSet"
import type * as Latch from "effect/Latch"
import * as Schema from "effect/Schema"
import { FileBoundary } from "../../flow/Action/FileBoundary.ts"
import type { FlowRuntime } from "../../flow/FlowRuntime/port.ts"
import { findRunStates } from "../../store/cluster/reads.ts"
import { hasEnded } from "../../store/entries.ts"
import { findHomeName } from "../../store/workspace/home.ts"
import { workspacesInUse } from "../../store/workspace/writes.ts"
import { type Events, watchRuns } from "../cluster/Events.ts"
import { CurrentRound } from "../runtime/round/Round.ts"
import type { Dispatch } from "../runtime/step/identify.ts"
import type { Middleware } from "../runtime/step/middleware.ts"
import { removeOtherSnapshots } from "./fileSnapshots.ts"
import { askingForPassedPaths } from "./passedPaths.ts"
import { reservingTurns } from "./reserve.ts"
import { runInWorkspace, startingOver, takeTurnOnRequest } from "./runInWorkspace.ts"
import { defaultServices, type ServiceSources } from "./services.ts"
import { SnapshotBoundary } from "./SnapshotBoundary.ts"
import { tidy } from "./tidy.ts"
import { BeforeUse, Workspace } from "./Workspace.ts"
import { type WorkspaceParts, Workspaces } from "./Workspaces.ts"

/** A run that never parks has its snapshots pruned after this many steps. */
const stepsBetweenTidyings = 64

const decodeBoundary = Schema.decodeUnknownEffect(Schema.UndefinedOr(FileBoundary))

const locate = Effect.fnUntraced(function* (
  { parts: { runDirectories, home } }: Workspaces,
  { action, services, round }: Dispatch
) {
  yield* Effect.mapError(
    decodeBoundary(action.fileBoundary),
    ({ message }) => new TypeError(`The file boundary of the action "${action.name}" is not valid: ${message}`)
  ).pipe(Effect.orDie)
  const { directory } = Context.getUnsafe(services, Workspace)
  const given = yield* Effect.provideService(directory, BeforeUse, () => Effect.void)
  const checked = yield* Effect.promise(() => home.check(given))
  yield* runDirectories.recordUse(round, checked)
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
  events.on("rejoined", () => workspaces.lockAgain())
  const services = defaultServices(parts, home)

  const fork = yield* FiberSet.makeRuntime<never, void, never>()
  const inBackground = (work: Effect.Effect<void>) =>
    void fork(Effect.catchDefect(work, (defect) => Effect.logWarning("A workspace could not be tidied", defect)))
  const startTidying = (runNo: number) =>
    inBackground(Effect.andThen(serving.await, tidy(workspaces, runNo, Context.get(services, SnapshotBoundary))))
  const tidyUnlessDriven = Effect.fnUntraced(function* (runNo: number) {
    if (!(yield* Effect.promise(() => reader.run({ no: runNo })))?.owner) startTidying(runNo)
  })
  /** Notes the writes that other processes have left for tidying, and returns the names of their workspaces. */
  const findUses = async () => {
    if (!(await findHomeName(client))) return undefined
    const inUse = await workspacesInUse(client, await home.identity())
    for (const { runNo, directory } of inUse) {
      const path = await home.pathOf(directory)
      if (!workspaces.toTidy.get(runNo)?.has(path)) workspaces.noteUse(runNo, path, undefined)
    }
    return inUse.map(({ directory }) => directory)
  }
  // Behind a connection pooler this runs at every poll, so it reads all the runs in one statement.
  const tidyEnded = Effect.gen(function* () {
    yield* Effect.promise(findUses)
    const ended = new Set(workspaces.toTidy.keys())
    const runs = yield* Effect.promise(() => findRunStates(client, [...ended]))
    for (const { no, status } of runs) if (!hasEnded(status)) ended.delete(no)
    for (const runNo of ended) startTidying(runNo)
  })
  watchRuns(events, (runNos) => {
    if (runNos.size === 0) inBackground(tidyEnded)
    if (workspaces.toTidy.size === 0) return
    for (const runNo of runNos) if (workspaces.toTidy.has(runNo)) inBackground(tidyUnlessDriven(runNo))
  })

  const inUse = yield* Effect.promise(findUses)
  // Another worker may be taking a snapshot that is not yet on record.
  if (inUse && !cluster.isShared) {
    const removal = Effect.promise(async () => removeOtherSnapshots(await home.pathOf("snapshots"), inUse))
    yield* Effect.ignoreCause(removal, { log: true })
  }
  for (const runNo of workspaces.toTidy.keys()) inBackground(tidyUnlessDriven(runNo))

  const inWorkspace: Middleware = Effect.fnUntraced(function* (dispatch, attempt, run) {
    const located = yield* Effect.exit(locate(workspaces, dispatch))
    if (Exit.isFailure(located)) return yield* run({ notes: {}, around: () => Effect.succeed(located) })
    const { runNo } = dispatch.round.address.lease
    const snapshots = Context.getUnsafe(dispatch.services, SnapshotBoundary)
    const noteUse = Effect.sync(() => {
      if (workspaces.noteUse(runNo, located.value, snapshots) % stepsBetweenTidyings === 0) startTidying(runNo)
    })
    return yield* Effect.ensuring(runInWorkspace(workspaces, located.value, dispatch, attempt, run), noteUse)
  })

  const reserving = reservingTurns(workspaces, (dispatch) => locate(workspaces, dispatch))
  const extend = (runtime: FlowRuntime["Service"]) =>
    reserving({
      ...runtime,
      actionExecute: (action, attempt) =>
        Effect.contextWith((context: Context.Context<never>) => {
          const round = Context.get(context, CurrentRound)
          const asking = round ? askingForPassedPaths(workspaces, round, action) : action
          return runtime.actionExecute(startingOver(asking), attempt)
        })
    })
  return {
    inWorkspace,
    extend,
    services: Context.add(services, BeforeUse, (path) => takeTurnOnRequest(workspaces, path))
  }
})
