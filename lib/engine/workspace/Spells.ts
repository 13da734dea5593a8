/**
 * Undoing steps' writes in one workspace. A spell that has no end had its files to itself up to now, because whoever
 * comes next deals with it first. Of one that has ended, only the paths that nobody has changed since are put back.
 */
import * as Effect from "effect/Effect"
import type { Transaction } from "../../store/database/Database.ts"
import { type Attempt, foldHistory, type History } from "../../store/history.ts"
import { endSpell, forgetSpells, type Site, type Spell, spellsIn } from "../../store/workspace/spells.ts"
import type { Lease } from "../../store/write/changes.ts"
import type { Round } from "../runtime/round/Round.ts"
import type { SnapshotBoundary } from "./SnapshotBoundary.ts"
import { type Covers, everything } from "./tree.ts"
import { stepsAround, type Workspaces } from "./Workspaces.ts"
import { allows, namedBy, type WriteSet } from "./writeSets.ts"

type StepOf = Pick<Spell, "runNo" | "round" | "step">

const inSameRound = (a: StepOf, b: StepOf): boolean => a.runNo === b.runNo && a.round === b.round

export const ofSameStep = (a: StepOf, b: StepOf): boolean => inSameRound(a, b) && a.step === b.step

export const attemptOf = ({ step, attempt }: Pick<Spell, "step" | "attempt">, history: History): Attempt | undefined =>
  history.steps.get(step)?.attempts.findLast(({ data }) => data.attempt === attempt)

export const hasSucceeded = (attempt: Attempt | undefined): boolean => attempt?.state === "outcome" && attempt.data.ok

/** In company a spell has only what it declared, and the directories on the way there that no other step needs. */
const ownPaths = (spell: Spell): Covers => {
  const confines = JSON.parse(spell.confines) as ReadonlyArray<WriteSet>
  const company = JSON.parse(spell.company) as ReadonlyArray<WriteSet>
  if (company.length === 0) return everything
  const isShared = (path: string) => company.some((writes) => allows(writes, path))
  return (path) => confines.every((writes) => namedBy(writes)(path) || (allows(writes, path) && !isShared(path)))
}

const changesOf = (spell: Spell) => new Set(JSON.parse(spell.changed ?? "[]") as ReadonlyArray<string>)

export class Spells {
  readonly #histories = new Map<string, History>()
  readonly #lease: Lease | undefined

  /** `round` is the one on whose behalf it works, if there is one. */
  constructor(
    readonly workspaces: Workspaces,
    readonly directory: string,
    readonly snapshots: SnapshotBoundary["Service"],
    round?: Round
  ) {
    this.#lease = round?.address.lease
    if (round) this.#histories.set(`${round.address.lease.runNo}/${round.address.ordinal}`, round.history)
  }

  all(): Effect.Effect<ReadonlyArray<Spell>> {
    return Effect.promise(async () => spellsIn(this.workspaces.parts.reader.client, await this.#site()))
  }

  /** Writes a command that names the workspace. */
  writeAt(command: (site: Site) => (tx: Transaction) => Promise<void>): Effect.Effect<void> {
    return Effect.flatMap(
      Effect.promise(() => this.#site()),
      (site) => this.write(command(site))
    )
  }

  write(command: (tx: Transaction) => Promise<void>): Effect.Effect<void> {
    // Only a store that is closing refuses a driver, and then nothing may go on as if the write had happened.
    const written = Effect.tryPromise(() => this.workspaces.parts.writer.command(command, { lease: this.#lease }))
    return Effect.catch(written, () => Effect.interrupt)
  }

  historyOf({ runNo, round }: StepOf): Effect.Effect<History> {
    return Effect.promise(async () => {
      const name = `${runNo}/${round}`
      if (!this.#histories.has(name)) {
        const { rows, plans } = await this.workspaces.parts.reader.round(runNo, round)
        this.#histories.set(name, foldHistory(rows, plans))
      }
      return this.#histories.get(name)!
    })
  }

  /** Lets the spell's writes stand, and notes what they were. */
  end(spell: Spell) {
    return Effect.gen({ self: this }, function* () {
      const changed = (yield* this.snapshots.diff(this.directory, spell.before)).filter(ownPaths(spell))
      yield* this.write(endSpell(spell.id, yield* this.snapshots.snapshot(this.directory), changed))
    })
  }

  /**
   * Undoes all that a step has written. A nested step that will be replayed from its record does not write its files
   * again, so they are put back: those of every nested step if the attempt `resumes`, and else of those that run once.
   */
  rollBack(step: StepOf, future: "resumes" | "retries" | "none") {
    return Effect.gen({ self: this }, function* () {
      const history = yield* this.historyOf(step)
      const inside = (yield* this.all()).filter(
        (spell) => inSameRound(spell, step) && [...stepsAround({ history }, spell.step)].includes(step.step)
      )
      // A worker that was taken for dead would be undoing what its heir is writing.
      yield* this.workspaces.parts.cluster.confirmLease(this.#lease)
      const isReplayed = (spell: Spell) => {
        const attempt = attemptOf(spell, history)
        if (spell.step === step.step || spell.after === null || !hasSucceeded(attempt)) return false
        const { tier, keyed } = attempt!.data
        return (
          future === "resumes" || (future === "retries" && (tier === "irreversible" || (tier === "sealed" && !!keyed)))
        )
      }
      const [replayed, undone] = [inside.filter(isReplayed), inside.filter((spell) => !isReplayed(spell))]
      // The step's own spells take in those nested in them, but not those that an earlier rollback put back.
      const isOwn = (spell: Spell) => spell.step === step.step
      const standing = replayed.length > 0 ? yield* this.snapshots.snapshot(this.directory) : undefined
      for (const spell of inside.filter(isOwn).toReversed()) yield* this.#undo(spell)
      for (const spell of undone.toReversed()) if (!isOwn(spell) && spell.after !== null) yield* this.#undo(spell)
      // Only what this rollback took away is put back, since a sibling may have written the rest since.
      const taken = new Set(standing === undefined ? [] : yield* this.snapshots.diff(this.directory, standing))
      for (const spell of replayed) {
        yield* this.#putBack(spell.after!, new Set([...changesOf(spell)].filter((path) => taken.has(path))))
      }
      yield* this.write(forgetSpells(undone))
    })
  }

  async #site(): Promise<Site> {
    const { home } = this.workspaces.parts
    return { home: await home.identity(), directory: await home.nameOf(this.directory) }
  }

  #undo(spell: Spell) {
    if (spell.after === null) return this.snapshots.restore(this.directory, spell.before, ownPaths(spell))
    return Effect.flatMap(this.snapshots.diff(this.directory, spell.after), (overwritten) => {
      const paths = changesOf(spell)
      for (const path of overwritten) paths.delete(path)
      return this.#putBack(spell.before, paths)
    })
  }

  #putBack(snapshot: string, paths: ReadonlySet<string>) {
    return this.snapshots.restore(this.directory, snapshot, (path) => paths.has(path))
  }
}
