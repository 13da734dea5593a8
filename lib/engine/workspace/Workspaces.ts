/** The workspaces that this engine's steps are using, and those that it has yet to tidy. */
import { sha256 } from "../../plan/digest.ts"
import { type History, lastAttempt } from "../../store/history.ts"
import type { Reader } from "../../store/Reader.ts"
import type { Writer } from "../../store/write/Writer.ts"
import type { Cluster } from "../cluster/Cluster.ts"
import type { Round } from "../runtime/round/Round.ts"
import type { Dispatch } from "../runtime/step/identify.ts"
import { getOrCreate } from "../values/maps.ts"
import type { RunDirectories } from "./RunDirectories.ts"
import type { SnapshotBoundary } from "./SnapshotBoundary.ts"
import { OpenWorkspace, Turn } from "./Turns.ts"
import type { WorkspaceHome } from "./WorkspaceHome.ts"
import { type WriteSet, writeSetOf } from "./writeSets.ts"

/** A run's use of a workspace, whose snapshots must be tidied once the run is no longer driven. */
interface WorkspaceUse {
  readonly snapshots: SnapshotBoundary["Service"] | undefined
  readonly steps: number
}

/** `key`, whether or not its step is recorded yet, and then the keys of the steps that it last ran inside. */
export function* keysOutwardFrom(history: History, key: string | undefined): Generator<string> {
  for (let at = key; at !== undefined;) {
    yield at
    const step = history.steps.get(at)
    at = step && lastAttempt(step).data.parent
  }
}

const stepIdOf = (round: Round, key: string) => `${round.address.lease.runNo}/${key}`

export interface WorkspaceParts {
  readonly reader: Reader
  readonly writer: Writer
  readonly cluster: Pick<Cluster, "isShared" | "lock" | "confirmLease">
  readonly home: WorkspaceHome
  readonly runDirectories: RunDirectories
  readonly isClosing: () => boolean
}

export class Workspaces {
  readonly #open = new Map<string, OpenWorkspace>()
  /** By run, and then by directory. */
  readonly toTidy = new Map<number, Map<string, WorkspaceUse>>()

  constructor(readonly parts: WorkspaceParts) {}

  /** The turn of the step `key`, or of the nearest step around it that has one. */
  turnAround(directory: string, round: Round, key: string | undefined): Turn | undefined {
    const running = this.#open.get(directory)?.running
    return [...keysOutwardFrom(round.history, key)].map((step) => running?.get(stepIdOf(round, step))).find(Boolean)
  }

  /** Asks for a turn. Without a `step`, the engine itself wants the whole workspace. */
  join(directory: string, step?: { round: Round; key: string; parent?: string; writes?: WriteSet }): Turn {
    const workspace = this.#open.get(directory) ?? this.#openAt(directory)
    const outer = step && this.turnAround(directory, step.round, step.parent)
    const turn = new Turn(workspace, step && stepIdOf(step.round, step.key), step?.writes, outer)
    workspace.turns.add(turn)
    turn.queue.join(turn)
    return turn
  }

  joinFor(directory: string, { round, action: { fileBoundary }, key, enclosing }: Dispatch): Turn {
    return this.join(directory, {
      round,
      key,
      parent: enclosing?.key,
      writes: fileBoundary && writeSetOf(fileBoundary)
    })
  }

  /** Returns how many of the run's steps have used the directory. */
  noteUse(runNo: number, directory: string, snapshots: WorkspaceUse["snapshots"]): number {
    const byDirectory = getOrCreate(this.toTidy, runNo, () => new Map())
    const steps = (byDirectory.get(directory)?.steps ?? 0) + 1
    byDirectory.set(directory, { snapshots, steps })
    return steps
  }

  /** A worker that was presumed dead has lost its locks, though its steps may still be using the workspaces. */
  lockAgain(): void {
    for (const workspace of this.#open.values()) if (workspace.isLocked) this.#lock(workspace)
  }

  #openAt(directory: string): OpenWorkspace {
    const workspace = new OpenWorkspace(directory, () => {
      if (this.#open.get(directory) !== workspace) return
      this.#open.delete(directory)
      workspace.unlock?.()
    })
    this.#open.set(directory, workspace)
    this.#lock(workspace)
    return workspace
  }

  /** A turn that stands for the other workers blocks the queue, until this worker has the cluster's lock. */
  #lock(workspace: OpenWorkspace): void {
    const others = new Turn(workspace)
    workspace.isLocked = false
    workspace.queue.join(others)
    const { cluster, home } = this.parts
    const sharedId = async () => sha256(`${await home.identity()} ${await home.nameOf(workspace.directory)}`)
    workspace.unlock = cluster.lock(workspace.directory, sharedId, () => {
      workspace.isLocked = true
      workspace.queue.leave(others)
    })
  }
}
