/** Undoes what a round left unfinished when it ended, and drops the snapshots that nothing can need any more. */
import * as Effect from "effect/Effect"
import { hasEnded } from "../../store/entries.ts"
import { forgetSpells, type Spell } from "../../store/workspace/spells.ts"
import type { SnapshotBoundary } from "./SnapshotBoundary.ts"
import { attemptOf, hasSucceeded, Spells } from "./Spells.ts"
import { awaitTurn, type Workspaces } from "./Workspaces.ts"

const undoUnfinished = Effect.fnUntraced(
  function* (spells: Spells, spell: Spell) {
    const attempt = attemptOf(spell, yield* spells.historyOf(spell))
    if (spell.lost || attempt?.data.tier !== "compensable" || hasSucceeded(attempt)) return
    yield* spells.rollBack(spell, "none")
  },
  (undo, { directory }) =>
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
  yield* Effect.ignore(spells.snapshots.prune?.(spells.directory, new Set(needed)) ?? Effect.void)
  return left.some((spell) => spell.runNo === runNo)
})

/** Tidies each workspace that the run has been in. */
export const tidy = Effect.fnUntraced(function* (
  workspaces: Workspaces,
  runNo: number,
  byDefault: SnapshotBoundary["Service"]
) {
  const byDirectory = workspaces.traces.get(runNo)
  if (!byDirectory) return
  for (const [directory, traces] of byDirectory) {
    const spells = new Spells(workspaces, directory, traces.snapshots ?? byDefault)
    const hasSpells = yield* Effect.acquireUseRelease(
      Effect.sync(() => workspaces.queue(directory)),
      (seat) => Effect.andThen(awaitTurn(seat), Effect.uninterruptible(sweep(spells, runNo))),
      (seat) => Effect.sync(seat.leave)
    )
    // Unless a step has been there since.
    if (!hasSpells && byDirectory.get(directory) === traces) byDirectory.delete(directory)
  }
  if (workspaces.traces.get(runNo)?.size === 0) workspaces.traces.delete(runNo)
})
