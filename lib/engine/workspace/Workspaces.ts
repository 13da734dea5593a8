/** The workspaces that one engine's steps are in. */
import * as Effect from "effect/Effect"
import * as Semaphore from "effect/Semaphore"
import { sha256 } from "../../plan/digest.ts"
import { lastAttempt } from "../../store/history.ts"
import type { Reader } from "../../store/Reader.ts"
import type { Writer } from "../../store/write/Writer.ts"
import type { Cluster } from "../cluster/Cluster.ts"
import type { Dispatch } from "../runtime/step/identify.ts"
import type { Round } from "../runtime/round/Round.ts"
import type { Home } from "./Home.ts"
import type { SnapshotBoundary } from "./SnapshotBoundary.ts"
import { Turn, Turns } from "./Turns.ts"
import type { Whereabouts } from "./Whereabouts.ts"
import { type WriteSet, writeSetOf } from "./writeSets.ts"

/** A workspace that some step has, or waits for. */
export class Place {
  readonly turns = new Turns()
  readonly present = new Set<Turn>()
  /** The turns that running steps are in, by run and step key. */
  readonly holders = new Map<string, Turn>()
  /** Held while spells are begun, ended or undone, which steps that work side by side must do one at a time. */
  readonly desk = Semaphore.makeUnsafe(1)
  /** Whether other workers are known to be out. */
  isHeld = false
  /** Lets other workers in again. */
  letGo: (() => void) | undefined

  constructor(readonly directory: string) {}

  isUnderWay(spellId: string): boolean {
    return [...this.present].some(({ spell }) => spell === spellId)
  }
}

export interface Seat {
  readonly place: Place
  readonly turn: Turn
  /** Says that the step is running in this seat, so that the steps which it dispatches find it. */
  readonly occupy: () => void
  readonly leave: () => void
}

/** What a run has left in a workspace that must be tidied once it is no longer driven. */
export interface Traces {
  readonly snapshots: SnapshotBoundary["Service"] | undefined
  readonly steps: number
}

/** The keys of the steps around one, innermost first, beginning with `key`. */
export function* stepsAround({ history }: Pick<Round, "history">, key: string | undefined): Generator<string> {
  for (let at = key; at !== undefined;) {
    yield at
    const step = history.steps.get(at)
    at = step && lastAttempt(step).data.parent
  }
}

const holderName = (round: Round, key: string) => `${round.address.lease.runNo}/${key}`

export interface WorkspaceParts {
  readonly reader: Reader
  readonly writer: Writer
  readonly cluster: Pick<Cluster, "isShared" | "lock" | "confirmLease">
  readonly home: Home
  readonly whereabouts: Whereabouts
  readonly isClosing: () => boolean
}

export class Workspaces {
  readonly #places = new Map<string, Place>()
  /** By run, and then by directory. */
  readonly traces = new Map<number, Map<string, Traces>>()

  constructor(readonly parts: WorkspaceParts) {}

  /** The turn of the step `key`, or of the nearest step around it that has one. */
  turnAround(directory: string, round: Round, key: string | undefined): Turn | undefined {
    const holders = this.#places.get(directory)?.holders
    return [...stepsAround(round, key)].map((step) => holders?.get(holderName(round, step))).find(Boolean)
  }

  /** Joins the queue for a workspace. Without a `step` it is the engine itself that wants all of it. */
  queue(
    directory: string,
    step?: { readonly round: Round; readonly key: string; readonly parent?: string; readonly writes?: WriteSet }
  ): Seat {
    const place = this.#places.get(directory) ?? this.#open(directory)
    const turn = new Turn(step?.writes, step && this.turnAround(directory, step.round, step.parent))
    const turns = turn.outer?.inner ?? place.turns
    const name = step ? holderName(step.round, step.key) : ""
    place.present.add(turn)
    turns.join(turn)
    const leave = () => {
      turns.leave(turn)
      place.present.delete(turn)
      if (place.holders.get(name) === turn) place.holders.delete(name)
      if (place.present.size > 0 || this.#places.get(directory) !== place) return
      this.#places.delete(directory)
      place.letGo?.()
    }
    return { place, turn, leave, occupy: () => void place.holders.set(name, turn) }
  }

  /** Gives how many of the run's steps have been in the directory. */
  noteTraces(runNo: number, directory: string, snapshots: Traces["snapshots"]): number {
    const byDirectory = this.traces.get(runNo) ?? new Map<string, Traces>()
    const steps = (byDirectory.get(directory)?.steps ?? 0) + 1
    this.traces.set(runNo, byDirectory.set(directory, { snapshots, steps }))
    return steps
  }

  /** A worker that was taken for dead has lost its holds, though steps of its own may still be in the workspaces. */
  holdAgain(): void {
    for (const place of this.#places.values()) if (place.isHeld) this.#hold(place)
  }

  #open(directory: string): Place {
    const place = new Place(directory)
    this.#places.set(directory, place)
    this.#hold(place)
    return place
  }

  /** The other workers stand in the queue, until they are known to be out. */
  #hold(place: Place): void {
    const others = new Turn(undefined, undefined)
    place.isHeld = false
    place.turns.join(others)
    const { cluster, home } = this.parts
    const sharedId = async () => sha256(`${await home.identity()} ${await home.nameOf(place.directory)}`)
    place.letGo = cluster.lock(place.directory, sharedId, () => {
      place.isHeld = true
      place.turns.leave(others)
    })
  }
}

export const queueStep = (
  workspaces: Workspaces,
  directory: string,
  { round, action, key, enclosing }: Dispatch
): Seat =>
  workspaces.queue(directory, {
    round,
    key,
    parent: enclosing?.key,
    writes: action.fileBoundary && writeSetOf(action.fileBoundary)
  })

export const awaitTurn = ({ turn }: Seat): Effect.Effect<void> =>
  Effect.forEach(turn.line, ({ granted }) => granted.await, { discard: true })
