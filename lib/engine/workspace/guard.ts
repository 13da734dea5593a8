/** An attempt in its workspace: it waits for its turn, has a snapshot taken, is held to its boundary, and is undone. */
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Latch from "effect/Latch"
import * as Scope from "effect/Scope"
import { CurrentOrdinal } from "../../flow/Action/context.ts"
import { suspend } from "../../flow/Flow/suspension.ts"
import { FlowInstance } from "../../flow/FlowRuntime/instance.ts"
import { beginSpell, forgetSpells, shareSpells } from "../../store/workspace/spells.ts"
import { AttemptEvidenceQuarantined, FileBoundaryViolated } from "../values/errors.ts"
import type { Dispatch } from "../runtime/step/identify.ts"
import { CurrentRound, CurrentStep } from "../runtime/round/Round.ts"
import type { Body, Run, Surroundings } from "../runtime/step/surroundings.ts"
import { clearOthers, clearOwn, conclude } from "./clear.ts"
import { StartOver } from "./rerun.ts"
import { Reserved } from "./reserve.ts"
import { SnapshotBoundary } from "./SnapshotBoundary.ts"
import { attemptOf, hasSucceeded, Spells } from "./Spells.ts"
import { awaitTurn, queueStep, type Seat, type Workspaces } from "./Workspaces.ts"
import { allows } from "./writeSets.ts"

const mostStrayWrites = 100

const failingWith = (defect: unknown): Surroundings => ({ notes: {}, around: () => Effect.succeed(Exit.die(defect)) })

/** The steps that have the workspace now must be on record as not alone before this one writes. */
const joinCompany = (spells: Spells, { turn }: Seat) =>
  turn.company.length > 0 ? spells.writeAt((site) => shareSpells(site, turn.writes)) : Effect.void

class Guard {
  readonly #spells: Spells

  constructor(
    workspaces: Workspaces,
    readonly seat: Seat,
    readonly dispatch: Dispatch,
    readonly attempt: number
  ) {
    const snapshots = Context.getUnsafe(dispatch.services, SnapshotBoundary)
    this.#spells = new Spells(workspaces, seat.place.directory, snapshots, dispatch.round)
  }

  /** Gives nothing if the attempt may not begin. */
  prepare(): Effect.Effect<Surroundings | undefined> {
    const { round, action, key, enclosing } = this.dispatch
    const { place, turn } = this.seat
    const spells = this.#spells
    const prepared = Effect.gen({ self: this }, function* () {
      if (round.isHalted && !enclosing?.mustFinish) return undefined
      if (!(yield* clearOthers(spells, place, round, key))) return undefined
      const own = yield* clearOwn(spells, place, this.dispatch, this.attempt)
      if (own === "halted") return undefined
      if (own === "lost") {
        const message = `The snapshot that "${action.name}" needs in order to run again is damaged`
        return failingWith(new AttemptEvidenceQuarantined({ actionName: action.name, message }))
      }
      yield* joinCompany(spells, this.seat)
      const snapshot = yield* spells.snapshots.snapshot(place.directory)
      // A step nested in one that may be undone needs its writes on record too.
      if (action.tier === "compensable" || turn.line.some(({ spell }) => spell)) yield* this.#beginSpell(snapshot)
      return this.#surroundings(snapshot)
    })
    return place.desk.withPermit(Effect.catch(prepared, (error) => Effect.succeed(failingWith(error))))
  }

  /** What cannot be done now stays on record, and is done by the next step to come, which quarantines if it cannot. */
  finish(wasInterrupted: boolean): Effect.Effect<void> {
    const { round, services, enclosing } = this.dispatch
    const { place, turn } = this.seat
    const spells = this.#spells
    // A shutdown leaves the attempt as a crash would: it is taken up again.
    if (turn.spell === undefined || spells.workspaces.parts.isClosing() || Latch.isOpen(round.abandoned))
      return Effect.void
    const finished = Effect.gen(function* () {
      const all = yield* spells.all()
      const spell = all.find(({ id }) => id === turn.spell)
      if (!spell) return
      const mayBeRetried = enclosing !== undefined || Context.get(services, CurrentOrdinal) !== undefined
      if (!mayBeRetried && hasSucceeded(attemptOf(spell, round.history))) {
        yield* spells.write(forgetSpells(all.filter(({ runNo, step }) => runNo === spell.runNo && step === spell.step)))
      } else {
        yield* conclude(spells, spell, !wasInterrupted)
      }
    })
    return place.desk.withPermit(Effect.ignore(finished))
  }

  #beginSpell(before: string) {
    const { round, key: step } = this.dispatch
    const { turn } = this.seat
    const spell = {
      id: (turn.spell = crypto.randomUUID()),
      runNo: round.address.lease.runNo,
      round: round.address.ordinal,
      step,
      attempt: this.attempt,
      confines: JSON.stringify(turn.line.flatMap(({ writes }) => (writes ? [writes] : []))),
      before
    }
    return this.#spells.writeAt((site) =>
      beginSpell({ ...spell, ...site }, () => turn.line.flatMap(({ company }) => company))
    )
  }

  #startOver(): Effect.Effect<void> {
    const { round, key: step } = this.dispatch
    const spells = this.#spells
    const again = Effect.gen({ self: this }, function* () {
      yield* spells.rollBack({ runNo: round.address.lease.runNo, round: round.address.ordinal, step }, "retries")
      yield* this.#beginSpell(yield* spells.snapshots.snapshot(spells.directory))
    })
    return Effect.uninterruptible(this.seat.place.desk.withPermit(Effect.orDie(again)))
  }

  #surroundings(snapshot: string): Surroundings {
    const { round, action, key } = this.dispatch
    const entered = attemptOf({ step: key, attempt: this.attempt }, round.history)
    const { snapshot: preImage = snapshot, strayWrites }: Surroundings["notes"] =
      entered?.state === "suspended" ? entered.data : {}
    const notes = { snapshot: action.tier === "compensable" ? preImage : undefined, strayWrites }
    const around = (inner: Body) => {
      const body = Effect.provideService(inner, StartOver, this.#startOver())
      return action.fileBoundary ? this.#holdToBoundary(body, snapshot, notes) : body
    }
    return { notes, around, directory: this.seat.place.directory }
  }

  #holdToBoundary(body: Body, snapshot: string, notes: Surroundings["notes"]): Body {
    const { name: actionName, fileBoundary } = this.dispatch.action
    const { place, turn } = this.seat
    return Effect.gen({ self: this }, function* () {
      const exit = yield* body
      const changed = yield* this.#spells.snapshots.diff(place.directory, snapshot)
      const allowed = [...turn.writes!, ...turn.line.flatMap(({ company }) => company.flat())]
      const strays = changed.filter((path) => !allows(allowed, path))
      // A new directory says nothing that the files in it do not.
      const paths = strays.filter((path, at) => !(path.endsWith("/") && strays[at + 1]?.startsWith(path)))
      if (paths.length === 0) return exit
      if (fileBoundary!.boundaryMode === "expected") {
        notes.strayWrites = [...new Set([...(notes.strayWrites ?? []), ...paths])].slice(0, mostStrayWrites)
        return exit
      }
      const named = paths.slice(0, 5).map((path) => JSON.stringify(path))
      const more = paths.length > named.length ? ` and ${paths.length - named.length} more` : ""
      const message = `The action "${actionName}" wrote outside its file boundary: ${named.join(", ")}${more}`
      return Exit.die(new FileBoundaryViolated({ actionName, paths: paths.slice(0, mostStrayWrites), message }))
    }).pipe(Effect.catch((error) => Effect.succeed(Exit.die(error))))
  }
}

export const guarded = (
  workspaces: Workspaces,
  directory: string,
  dispatch: Dispatch,
  attempt: number,
  run: Run
): ReturnType<Run> =>
  Effect.uninterruptibleMask((restore) => {
    const reserved = Context.get(dispatch.services, Reserved)
    const isReserved = reserved?.key === dispatch.key
    const seat = isReserved ? reserved.seat : queueStep(workspaces, directory, dispatch)
    seat.occupy()
    const guard = new Guard(workspaces, seat, dispatch, attempt)
    return restore(awaitTurn(seat)).pipe(
      Effect.andThen(guard.prepare()),
      Effect.flatMap((surroundings) => (surroundings ? restore(run(surroundings)) : Effect.undefined)),
      Effect.onExit((exit) => guard.finish(Exit.hasInterrupts(exit))),
      Effect.ensuring(
        Effect.sync(() => {
          seat.turn.spell = undefined
          if (!isReserved) seat.leave()
        })
      )
    )
  })

/** A step that has declared nothing may write anything, so it has the workspace to itself from when it asks for it. */
export const visit = Effect.fnUntraced(function* (workspaces: Workspaces, directory: string) {
  const services = yield* Effect.context()
  const [round, step] = [Context.get(services, CurrentRound), Context.get(services, CurrentStep)]
  const scope = Context.getOrUndefined(services, Scope.Scope)
  if (round) yield* workspaces.parts.whereabouts.note(round, directory)
  if (!round || !step || !scope) return
  step.usesFiles = true
  const held = workspaces.turnAround(directory, round, step.key)
  if (held) return yield* held.granted.await

  const take = Effect.sync(() => workspaces.queue(directory, { round, key: step.key }))
  const seat = yield* Scope.provide(
    Effect.acquireRelease(take, ({ leave }) => Effect.sync(leave)),
    scope
  )
  seat.occupy()
  yield* awaitTurn(seat)
  const spells = new Spells(workspaces, directory, Context.getUnsafe(services, SnapshotBoundary), round)
  const isClear = yield* Effect.uninterruptible(
    seat.place.desk.withPermit(clearOthers(spells, seat.place, round, step.key))
  )
  if (!isClear && !step.mustFinish) yield* suspend(Context.getUnsafe(services, FlowInstance))
})
