/** Undoes what a round left unfinished when it ended, and drops the snapshots that nothing can need any more. */
import * as Effect from "effect/Effect"
import { hasEnded } from "../../store/entries.ts"
import { forgetWrites, type WorkspaceWrite } from "../../store/workspace/writes.ts"
import { isSuccess } from "../runtime/round/Round.ts"
import type { SnapshotBoundary } from "./SnapshotBoundary.ts"
import { withTurn } from "./Turns.ts"
import type { Workspaces } from "./Workspaces.ts"
import { attemptOf, WriteLog } from "./WriteLog.ts"

const undoUnfinished = Effect.fnUntraced(
  function* (writeLog: WriteLog, write: WorkspaceWrite) {
    const attempt = attemptOf(write, yield* writeLog.historyOf(write))
    if (write.lost || attempt?.data.tier !== "compensable" || isSuccess(attempt)) return
    yield* writeLog.rollBack(write, "none")
  },
  (undo, { workspace: { directory } }) =>
    Effect.catch(undo, (error) => Effect.logWarning(`An unfinished step's files remain in ${directory}`, error))
)

const sweep = Effect.fnUntraced(function* (writeLog: WriteLog, runNo: number) {
  const run = yield* Effect.promise(() => writeLog.workspaces.parts.reader.run({ no: runNo }))
  const over = (yield* writeLog.all()).filter(
    (write) => write.runNo === runNo && (!run || hasEnded(run.status) || write.round < run.round)
  )
  if (run) for (const write of over) yield* undoUnfinished(writeLog, write)
  if (over.length > 0) yield* writeLog.commit(forgetWrites(over))

  const left = yield* writeLog.all()
  const needed = left.flatMap(({ before, after }) => (after === null ? [before] : [before, after]))
  // Whatever was not pruned now will be the next time.
  yield* Effect.ignore(writeLog.snapshots.prune?.(writeLog.workspace.directory, new Set(needed)) ?? Effect.void)
  return left.some((write) => write.runNo === runNo)
})

export const tidy = Effect.fnUntraced(function* (
  workspaces: Workspaces,
  runNo: number,
  byDefault: SnapshotBoundary["Service"]
) {
  const byDirectory = workspaces.toTidy.get(runNo)
  if (!byDirectory) return
  for (const [directory, use] of byDirectory) {
    const hasRecords = yield* withTurn(
      () => workspaces.join(directory),
      ({ workspace }) =>
        Effect.uninterruptible(sweep(new WriteLog(workspaces, workspace, use.snapshots ?? byDefault), runNo))
    )
    // If a step has used the directory meanwhile, it must be tidied again.
    if (!hasRecords && byDirectory.get(directory) === use) byDirectory.delete(directory)
  }
  if (workspaces.toTidy.get(runNo)?.size === 0) workspaces.toTidy.delete(runNo)
})
