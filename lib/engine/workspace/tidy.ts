/** Undoes what a round left unfinished when it ended, and drops the snapshots that nothing can need any more. */
import * as Effect from "effect/Effect"
import { hasEnded } from "../../store/entries.ts"
import { forgetSpells, type Spell } from "../../store/workspace/spells.ts"
import { isSuccess } from "../runtime/round/Round.ts"
import type { SnapshotBoundary } from "./SnapshotBoundary.ts"
import { attemptOf, Spells } from "./Spells.ts"
import { withTurn } from "./Turns.ts"
import type { Workspaces } from "./Workspaces.ts"

const undoUnfinished = Effect.fnUntraced(
  function* (spells: Spells, spell: Spell) {
    const attempt = attemptOf(spell, yield* spells.historyOf(spell))
    if (spell.lost || attempt?.data.tier !== "compensable" || isSuccess(attempt)) return
    yield* spells.rollBack(spell, "none")
  },
  (undo, { workspace: { directory } }) =>
    Effect.catch(undo, (error) => Effect.logWarning(`An unfinished step's files remain in ${directory}`, error))
)

const sweep = Effect.fnUntraced(function* (spells: Spells, runNo: number) {
  const run = yield* Effect.promise(() => spells.workspaces.parts.reader.run({ no: runNo }))
  const over = (yield* spells.all()).filter(
    (spell) => spell.runNo === runNo && (!run || hasEnded(run.status) || spell.round < run.round)
  )
  if (run) for (const spell of over) yield* undoUnfinished(spells, spell)
  if (over.length > 0) yield* spells.write(forgetSpells(over))

  const left = yield* spells.all()
  const needed = left.flatMap(({ before, after }) => (after === null ? [before] : [before, after]))
  // Whatever was not pruned now will be the next time.
  yield* Effect.ignore(spells.snapshots.prune?.(spells.workspace.directory, new Set(needed)) ?? Effect.void)
  return left.some((spell) => spell.runNo === runNo)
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
        Effect.uninterruptible(sweep(new Spells(workspaces, workspace, use.snapshots ?? byDefault), runNo))
    )
    // If a step has used the directory meanwhile, it must be tidied again.
    if (!hasRecords && byDirectory.get(directory) === use) byDirectory.delete(directory)
  }
  if (workspaces.toTidy.get(runNo)?.size === 0) workspaces.toTidy.delete(runNo)
})
