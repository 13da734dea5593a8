/** Runs an attempt in its workspace: waits for its turn, takes a snapshot, checks its boundary, undoes a failure. */
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Latch from "effect/Latch"
import * as Schedule from "effect/Schedule"
import * as Scope from "effect/Scope"
import { CurrentOrdinal } from "../../flow/Action/context.ts"
import { type Definition, inline } from "../../flow/Action/inline.ts"
import type { AnyWithProps } from "../../flow/Action/model.ts"
import { suspend } from "../../flow/Flow/suspension.ts"
import { FlowInstance } from "../../flow/FlowRuntime/instance.ts"
import { beginWrite, forgetWrites, noteConcurrentWrites } from "../../store/workspace/writes.ts"
import { CurrentRound, isSuccess } from "../runtime/round/Round.ts"
import { CurrentStep } from "../runtime/round/RunningStep.ts"
import type { Dispatch } from "../runtime/step/identify.ts"
import type { AttemptNotes, AttemptWrapper, Body, RunAttempt } from "../runtime/step/middleware.ts"
import { AttemptEvidenceQuarantined, FileBoundaryViolated } from "../values/errors.ts"
import { settleOtherWrites, settleWrite, undoEarlierAttempts } from "./earlierWrites.ts"
import { Reserved } from "./reserve.ts"
import { SnapshotBoundary } from "./SnapshotBoundary.ts"
import type { Turn } from "./Turns.ts"
import type { Workspaces } from "./Workspaces.ts"
import { attemptOf, WriteLog } from "./WriteLog.ts"
import { allows } from "./writeSets.ts"

/** Undoes what the running step has written so far. */
const StartOver = Context.Reference<Effect.Effect<void>>("signalbox/Workspace/StartOver", {
  defaultValue: () => Effect.void
})

export const startingOver = (action: AnyWithProps): AnyWithProps =>
  action.tier === "compensable" && action.interruptRetryPolicy
    ? inline({
        ...(action as AnyWithProps & Definition),
        interruptRetryPolicy: Schedule.tap(action.interruptRetryPolicy, () => Effect.flatten(StartOver))
      })
    : action

const mostStrayWrites = 100

const failingWith = (defect: unknown): AttemptWrapper => ({ notes: {}, around: () => Effect.succeed(Exit.die(defect)) })

/** Compares the paths that a step has changed with its file boundary. Returns the defect that fails it, if any. */
const checkBoundary = ({ action }: Dispatch, turn: Turn, changed: ReadonlyArray<string>, notes: AttemptNotes) => {
  const allowed = [...turn.writes!, ...turn.withOuter.flatMap(({ concurrentWrites }) => concurrentWrites.flat())]
  const strays = changed.filter((path) => !allows(allowed, path))
  // A new directory is left out if a file in it is listed.
  const paths = strays.filter((path, at) => !(path.endsWith("/") && strays[at + 1]?.startsWith(path)))
  if (paths.length === 0) return undefined
  if (action.fileBoundary!.boundaryMode === "expected") {
    notes.strayWrites = [...new Set([...(notes.strayWrites ?? []), ...paths])].slice(0, mostStrayWrites)
    return undefined
  }
  const named = paths.slice(0, 5).map((path) => JSON.stringify(path))
  const more = paths.length > named.length ? ` and ${paths.length - named.length} more` : ""
  const message = `The action "${action.name}" wrote outside its file boundary: ${named.join(", ")}${more}`
  return Exit.die(
    new FileBoundaryViolated({ actionName: action.name, paths: paths.slice(0, mostStrayWrites), message })
  )
}

/** What comes before and after the body of an attempt that has its turn. */
const aroundAttempt = (workspaces: Workspaces, turn: Turn, dispatch: Dispatch, attempt: number) => {
  const { round, action, key, enclosing, services } = dispatch
  const locked = turn.workspace.recordLock.withPermits(1)
  const writeLog = new WriteLog(workspaces, turn.workspace, Context.getUnsafe(services, SnapshotBoundary), round)
  const step = { runNo: round.address.lease.runNo, round: round.address.ordinal, step: key }

  const recordStart = (before: string) => {
    const confines = JSON.stringify(turn.withOuter.flatMap(({ writes }) => (writes ? [writes] : [])))
    const write = { id: (turn.writeId = crypto.randomUUID()), ...step, attempt, confines, before }
    const concurrent = () => turn.withOuter.flatMap(({ concurrentWrites }) => concurrentWrites)
    return writeLog.commitAt((workspace) => beginWrite({ ...write, ...workspace }, concurrent))
  }

  const startOver = Effect.gen(function* () {
    yield* writeLog.rollBack(step, "retries")
    yield* recordStart(yield* writeLog.snapshot())
  }).pipe(Effect.orDie, locked, Effect.uninterruptible)

  const wrapperFrom = (snapshot: string): AttemptWrapper => {
    const entered = attemptOf({ step: key, attempt }, round.history)
    const earlier: AttemptNotes = entered?.state === "suspended" ? entered.data : {}
    const firstSnapshot = action.tier === "compensable" ? (earlier.snapshot ?? snapshot) : undefined
    const notes = { snapshot: firstSnapshot, strayWrites: earlier.strayWrites }
    const around = (inner: Body) => {
      const body = Effect.provideService(inner, StartOver, startOver)
      if (!action.fileBoundary) return body
      return Effect.gen(function* () {
        const exit = yield* body
        return checkBoundary(dispatch, turn, yield* writeLog.changedSince(snapshot), notes) ?? exit
      }).pipe(Effect.catch((error) => Effect.succeed(Exit.die(error))))
    }
    return { notes, around, directory: turn.workspace.directory }
  }

  /** Returns nothing if the attempt may not begin. */
  const prepare = Effect.gen(function* () {
    if (round.isHalted && !enclosing?.mustFinish) return undefined
    if (!(yield* settleOtherWrites(writeLog, round, key))) return undefined
    const own = yield* undoEarlierAttempts(writeLog, dispatch, attempt)
    if (own === "halted") return undefined
    if (own === "lost") {
      const message = `The snapshot that "${action.name}" needs in order to run again is damaged`
      return failingWith(new AttemptEvidenceQuarantined({ actionName: action.name, message }))
    }
    // The records of the steps already in the workspace must name this one's paths, or undoing them would undo it.
    if (turn.concurrentWrites.length > 0)
      yield* writeLog.commitAt((workspace) => noteConcurrentWrites(workspace, turn.writes))
    const snapshot = yield* writeLog.snapshot()
    // A step nested in one that may be undone needs its writes on record too.
    if (action.tier === "compensable" || turn.withOuter.some(({ writeId }) => writeId)) yield* recordStart(snapshot)
    return wrapperFrom(snapshot)
  }).pipe(Effect.catch((error) => Effect.succeed(failingWith(error))))

  /** If this fails, the write stays on record. The next step tries again, and quarantines its run if it fails too. */
  const finish = (wasInterrupted: boolean) => {
    // A shutdown leaves the attempt as a crash would, for the next drive to pick up.
    if (turn.writeId === undefined || workspaces.parts.isClosing() || Latch.isOpen(round.abandoned)) return Effect.void
    return Effect.gen(function* () {
      const all = yield* writeLog.all()
      const write = all.find(({ id }) => id === turn.writeId)
      if (!write) return
      const mayBeRetried = enclosing !== undefined || Context.get(services, CurrentOrdinal) !== undefined
      if (mayBeRetried || !isSuccess(attemptOf(write, round.history)))
        yield* settleWrite(writeLog, write, !wasInterrupted)
      else yield* writeLog.commit(forgetWrites(all.filter((other) => other.runNo === step.runNo && other.step === key)))
    }).pipe(Effect.ignore, locked)
  }

  return { prepare: locked(prepare), finish }
}

export const runInWorkspace = (
  workspaces: Workspaces,
  directory: string,
  dispatch: Dispatch,
  attempt: number,
  run: RunAttempt
) =>
  Effect.uninterruptibleMask((restore) => {
    const reserved = Context.get(dispatch.services, Reserved)
    const isReserved = reserved?.key === dispatch.key
    const turn = isReserved ? reserved.turn : workspaces.joinFor(directory, dispatch)
    turn.workspace.running.set(turn.stepId, turn)
    const { prepare, finish } = aroundAttempt(workspaces, turn, dispatch, attempt)
    const leave = Effect.sync(() => {
      turn.writeId = undefined
      if (!isReserved) turn.leave()
    })
    return restore(turn.await()).pipe(
      Effect.andThen(prepare),
      Effect.flatMap((wrapper) => (wrapper ? restore(run(wrapper)) : Effect.undefined)),
      Effect.onExit((exit) => finish(Exit.hasInterrupts(exit))),
      Effect.ensuring(leave)
    )
  })

/** A step with no file boundary may write anything, so it gets the whole workspace when it asks for the directory. */
export const takeTurnOnRequest = Effect.fnUntraced(function* (workspaces: Workspaces, directory: string) {
  const services = yield* Effect.context()
  const [round, step] = [Context.get(services, CurrentRound), Context.get(services, CurrentStep)]
  const scope = Context.getOrUndefined(services, Scope.Scope)
  if (round) yield* workspaces.parts.runDirectories.recordUse(round, directory)
  if (!round || !step || !scope) return
  step.usesFiles = true
  const held = workspaces.turnAround(directory, round, step.key)
  if (held) return yield* held.granted.await

  const join = Effect.sync(() => workspaces.join(directory, { round, key: step.key }))
  const turn = yield* Effect.acquireRelease(join, (own) => Effect.sync(() => own.leave())).pipe(Scope.provide(scope))
  const { workspace } = turn
  workspace.running.set(turn.stepId, turn)
  yield* turn.await()
  const writeLog = new WriteLog(workspaces, workspace, Context.getUnsafe(services, SnapshotBoundary), round)
  const isClear = yield* Effect.uninterruptible(
    workspace.recordLock.withPermit(settleOtherWrites(writeLog, round, step.key))
  )
  if (!isClear && !step.mustFinish) yield* suspend(Context.getUnsafe(services, FlowInstance))
})
