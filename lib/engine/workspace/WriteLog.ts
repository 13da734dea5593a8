/**
 * The record of what steps have written in one workspace, and how to undo it. Each write has a snapshot from `before`
 * it, and one from `after` it once it has ended. An unended write is undone whole, because the next step settles it
 * before touching a file. Of an ended one, only the paths that nobody has changed since are put back.
 */
import * as Effect from "effect/Effect"
import type { Transaction } from "../../store/database/Database.ts"
import { type Attempt, foldHistory, type History } from "../../store/history.ts"
import {
  endWrite,
  findWrites,
  forgetWrites,
  type WorkspaceAddress,
  type WorkspaceWrite
} from "../../store/workspace/writes.ts"
import type { Lease } from "../../store/write/changes.ts"
import { isSuccess, type Round } from "../runtime/round/Round.ts"
import type { SnapshotBoundary } from "./SnapshotBoundary.ts"
import { type Covers, everything } from "./tree.ts"
import type { OpenWorkspace } from "./Turns.ts"
import { keysOutwardFrom, type Workspaces } from "./Workspaces.ts"
import { allows, namedBy, type WriteSet } from "./writeSets.ts"

type StepOf = Pick<WorkspaceWrite, "runNo" | "round" | "step">

const inSameRound = (a: StepOf, b: StepOf): boolean => a.runNo === b.runNo && a.round === b.round

export const ofSameStep = (a: StepOf, b: StepOf): boolean => inSameRound(a, b) && a.step === b.step

export const attemptOf = (
  { step, attempt }: Pick<WorkspaceWrite, "step" | "attempt">,
  history: History
): Attempt | undefined => history.steps.get(step)?.attempts.findLast(({ data }) => data.attempt === attempt)

/** The paths that are this write's to undo. Beside other steps, those are only the ones that it declared. */
const ownPaths = (write: WorkspaceWrite): Covers => {
  const declared = JSON.parse(write.confines) as ReadonlyArray<WriteSet>
  const concurrent = JSON.parse(write.company) as ReadonlyArray<WriteSet>
  if (concurrent.length === 0) return everything
  const isShared = (path: string) => concurrent.some((writes) => allows(writes, path))
  return (path) => declared.every((writes) => namedBy(writes)(path) || (allows(writes, path) && !isShared(path)))
}

const changesOf = (write: WorkspaceWrite) => new Set(JSON.parse(write.changed ?? "[]") as ReadonlyArray<string>)

export class WriteLog {
  readonly #histories = new Map<string, History>()
  readonly #lease: Lease | undefined

  /** `round` is the one that is being driven. Tidying has none. */
  constructor(
    readonly workspaces: Workspaces,
    readonly workspace: OpenWorkspace,
    readonly snapshots: SnapshotBoundary["Service"],
    private readonly round?: Round
  ) {
    this.#lease = round?.address.lease
  }

  all(): Effect.Effect<ReadonlyArray<WorkspaceWrite>> {
    return Effect.promise(async () => findWrites(this.workspaces.parts.reader.client, await this.#address()))
  }

  snapshot() {
    return this.snapshots.snapshot(this.workspace.directory)
  }

  changedSince(snapshot: string) {
    return this.snapshots.diff(this.workspace.directory, snapshot)
  }

  commitAt(command: (address: WorkspaceAddress) => (tx: Transaction) => Promise<void>): Effect.Effect<void> {
    return Effect.promise(() => this.#address()).pipe(Effect.flatMap((address) => this.commit(command(address))))
  }

  commit(command: (tx: Transaction) => Promise<void>): Effect.Effect<void> {
    // This fails only when the store is closing. The caller must not go on as if it had been written.
    const written = Effect.tryPromise(() => this.workspaces.parts.writer.command(command, { lease: this.#lease }))
    return Effect.catch(written, () => Effect.interrupt)
  }

  /** A history that has this step. That of a loop's finished item is no longer in memory. */
  historyOf({ runNo, round, step }: StepOf): Effect.Effect<History> {
    return Effect.promise(async () => {
      const driven = this.round?.top
      if (driven?.address.lease.runNo === runNo && driven.address.ordinal === round) {
        const holder = driven.loops.size === 0 ? driven : driven.holderOf(step)
        if (holder) return holder.history
      }
      const name = `${runNo}/${round}`
      if (!this.#histories.has(name)) {
        const { rows, plans } = await this.workspaces.parts.reader.wholeRound(runNo, round)
        this.#histories.set(name, foldHistory(rows, plans))
      }
      return this.#histories.get(name)!
    })
  }

  /** Keeps the files as they are, and records which of them the step changed. */
  end(write: WorkspaceWrite) {
    return Effect.gen({ self: this }, function* () {
      const changed = (yield* this.changedSince(write.before)).filter(ownPaths(write))
      yield* this.commit(endWrite(write.id, yield* this.snapshot(), changed))
    })
  }

  /**
   * Undoes what a step and the steps inside it have written. A nested step that will be replayed does not write again,
   * so its files are kept: those of every finished one if the attempt `resumes`, and of the irreversible and keyed ones
   * if it `retries`.
   */
  rollBack(step: StepOf, future: "resumes" | "retries" | "none") {
    return Effect.gen({ self: this }, function* () {
      const history = yield* this.historyOf(step)
      const inside = (yield* this.all()).filter(
        (write) => inSameRound(write, step) && [...keysOutwardFrom(history, write.step)].includes(step.step)
      )
      // If this worker was presumed dead, another has the run now, and its writes must not be undone.
      yield* this.workspaces.parts.cluster.confirmLease(this.#lease)
      const isReplayed = (write: WorkspaceWrite) => {
        const attempt = attemptOf(write, history)
        if (write.step === step.step || write.after === null || !isSuccess(attempt)) return false
        const { tier, keyed } = attempt!.data
        return (
          future === "resumes" || (future === "retries" && (tier === "irreversible" || (tier === "sealed" && !!keyed)))
        )
      }
      const [replayed, undone] = [inside.filter(isReplayed), inside.filter((write) => !isReplayed(write))]
      // Undoing the step's own writes also undoes the nested ones, except those that an earlier rollback kept.
      const isOwn = (write: WorkspaceWrite) => write.step === step.step
      const beforeUndo = replayed.length > 0 ? yield* this.snapshot() : undefined
      for (const write of inside.filter(isOwn).toReversed()) yield* this.#undo(write)
      for (const write of undone.toReversed()) if (!isOwn(write) && write.after !== null) yield* this.#undo(write)
      // Only what this rollback took away is put back, since a sibling may have written the rest since.
      const taken = new Set(beforeUndo === undefined ? [] : yield* this.changedSince(beforeUndo))
      for (const write of replayed) {
        yield* this.#putBack(write.after!, new Set([...changesOf(write)].filter((path) => taken.has(path))))
      }
      yield* this.commit(forgetWrites(undone))
    })
  }

  async #address(): Promise<WorkspaceAddress> {
    const { home } = this.workspaces.parts
    return { home: await home.identity(), directory: await home.nameOf(this.workspace.directory) }
  }

  #undo(write: WorkspaceWrite) {
    if (write.after === null) return this.snapshots.restore(this.workspace.directory, write.before, ownPaths(write))
    return Effect.flatMap(this.changedSince(write.after), (overwritten) => {
      const paths = changesOf(write)
      for (const path of overwritten) paths.delete(path)
      return this.#putBack(write.before, paths)
    })
  }

  #putBack(snapshot: string, paths: ReadonlySet<string>) {
    return this.snapshots.restore(this.workspace.directory, snapshot, (path) => paths.has(path))
  }
}
