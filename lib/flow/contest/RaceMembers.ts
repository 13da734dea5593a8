/**
 * Keeps a `raceAll` from being decided, and a member from paying, while another member is in mid-payment. Any member
 * may be a timer, so a result that needed no irreversible step gives way to one that did.
 */
import * as Effect from "effect/Effect"
import * as Latch from "effect/Latch"
import type { IrreversibleWork } from "../FlowRuntime/irreversibleWork.ts"
import { Contender } from "./Contender.ts"

export class RaceMembers {
  readonly contenders: ReadonlyArray<Contender>
  /** Opens whenever a member starts, stops, or asks for leave to begin an irreversible step. */
  readonly changed = Latch.makeUnsafe(false)
  /** The deferreds to wait for, when a child keeps the race from being decided. */
  rechecks: ReadonlyArray<string> = []
  /** A member has failed with a payment in doubt, and a person must decide before another member may win or pay. */
  isHeld = false
  readonly #awaited = new Map<Contender, ReadonlySet<string>>()
  /** The members that began with an irreversible step, and have not asked for leave yet. */
  readonly #openers = new Set<Contender>()
  readonly #isFresh: boolean

  constructor(
    sites: ReadonlyArray<string>,
    readonly work: IrreversibleWork | undefined,
    outer: Contender | undefined
  ) {
    this.contenders = sites.map((site) => new Contender(site, outer, (contender) => this.#hear(contender)))
    for (const contender of this.contenders) contender.entered()
    this.#isFresh = !this.contenders.some((one) => this.hasActed(one) || work?.hasWaited(one))
  }

  /** A set in which to note the complete deferreds that a member reads as it is entered. */
  noteWaitsIn(contender: Contender): Set<string> {
    const awaited = new Set<string>()
    this.#awaited.set(contender, awaited)
    return awaited
  }

  /** Call it once every member has had its first turn. */
  started(): void {
    for (const one of this.#isFresh ? this.contenders : []) {
      if ((!one.hasDispatched && one.childWaits.size === 0) || this.#awaited.get(one)?.size) continue
      this.#openers.add(one)
      this.#hear(one)
    }
  }

  hasActed(contender: Contender): boolean {
    return this.work !== undefined && this.work.progressOf(contender) !== "none"
  }

  /** Whether anything is under way that could change how things stand. */
  get isMoving(): boolean {
    return this.contenders.some(
      (one) => one.isInFlight || (one.isRunning ? !one.isAsking : this.work?.isAnyDone(one.awaiting ?? []))
    )
  }

  /** Whether none of the unsettled members, but for `own`, is in the middle of an irreversible step. */
  areAtRest(own?: Contender): Effect.Effect<boolean> {
    const { work } = this
    if (!work) return Effect.succeed(true)
    const others = this.contenders.filter((one) => one !== own)
    this.isHeld ||= work.holdIfInDoubt(others.filter(({ isFailureDropped }) => isFailureDropped))
    if (this.isHeld) return Effect.succeed(false)
    const isClear = () =>
      others.every((one) => one.hasSettled || !(one.isAtWork(work) || work.progressOf(one) === "unfinished"))
    const parents = others.filter(work.hasChildren)
    if (parents.length === 0 || !isClear()) return Effect.succeed(isClear())
    return Effect.map(work.awaitChildren(parents, { mayFinish: true, cancel: false }), (rechecks) => {
      this.rechecks = rechecks ?? []
      return rechecks === undefined && isClear()
    })
  }

  /** From here on, a member that has yet to begin its first irreversible step takes its turn like any other. */
  admit(contender: Contender): void {
    this.#openers.clear()
    contender.answer(true)
  }

  /** Holds the run if a member that is about to lose is parked in the middle of an irreversible step. */
  holdIfUnfinished(): void {
    const unfinished = this.contenders.filter((one) => !one.hasSettled && this.work?.progressOf(one) === "unfinished")
    if (unfinished.length > 0) this.work?.holdForDecision(unfinished)
  }

  /** Members that begin with an irreversible step or a child are meant to run side by side. */
  #hear(contender: Contender): void {
    const isOpening = contender.isAsking && this.#openers.delete(contender)
    if (isOpening && !this.contenders.some((one) => one.hasSettled)) contender.answer(true)
    this.changed.openUnsafe()
  }
}
