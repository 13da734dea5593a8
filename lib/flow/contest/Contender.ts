/** Keeps count of the irreversible work of one side of a join, and lets the join hold back more of it. */
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import type { Contestant, IrreversibleWork } from "../FlowRuntime/irreversibleWork.ts"

export class Contender implements Contestant {
  readonly childWaits = new Set<string>()
  hasSettled = false
  isFailureDropped = false
  /** It has dispatched an irreversible step, which may not have come as far as asking for leave. */
  hasDispatched = false
  /** Whether it has a fiber now. */
  isRunning = false
  /** What it suspended on, while it is parked. */
  awaiting: ReadonlySet<string> | undefined
  /** The runtime has stopped it between two steps, and the next drive takes it up again. */
  #isHalted = false
  #inFlight = 0
  readonly #requests = new Set<(isAdmitted: boolean) => void>()

  /** `outer` is the side of an enclosing join that this one works for. `onChange` must make the join look again. */
  constructor(
    readonly site: string,
    readonly outer: Contender | undefined,
    readonly onChange: (contender: Contender) => void
  ) {}

  /** Whether it waits for leave to begin an irreversible step or a child. */
  get isAsking(): boolean {
    return this.#requests.size > 0
  }

  get isInFlight(): boolean {
    return this.#inFlight > 0
  }

  /** Whether an irreversible step is in flight, or the code around a finished one is still on its way to a result. */
  isAtWork(work: IrreversibleWork): boolean {
    return this.isInFlight || (this.isMoving(work) && work.progressOf(this) !== "none")
  }

  /** Whether it will get further without a wait, and without leave. */
  isMoving(work: IrreversibleWork): boolean {
    return this.isRunning ? !this.isAsking : this.#isHalted || work.isAnyDone(this.awaiting ?? [])
  }

  entered(): void {
    this.isRunning = true
    this.#isHalted = false
    this.awaiting = undefined
  }

  /** `parked` is its instance, if it has suspended. */
  exited(parked?: { readonly awaiting?: ReadonlySet<string> | undefined }): void {
    this.isRunning = false
    this.#isHalted = parked !== undefined && parked.awaiting === undefined
    this.awaiting = parked?.awaiting
  }

  answer(isAdmitted: boolean): void {
    for (const reply of Array.from(this.#requests)) reply(isAdmitted)
  }

  noteDispatch(): void {
    this.hasDispatched = true
    this.outer?.noteDispatch()
  }

  noteChild(waitName: string): void {
    this.childWaits.add(waitName)
    this.outer?.noteChild(waitName)
  }

  /** Runs an irreversible attempt, or starts a child. A new one waits for leave, and gives nothing if that is refused. */
  run<A, E, R>(effect: Effect.Effect<A, E, R>, isNew: boolean): Effect.Effect<A | undefined, E, R> {
    const own = Effect.suspend(() => {
      let isCounted = false
      const admitted = Effect.callback<boolean>(
        (resume) => {
          const reply = (isAdmitted: boolean) => {
            this.#requests.delete(reply)
            isCounted = isAdmitted
            if (isAdmitted) this.#inFlight++
            resume(Effect.succeed(isAdmitted))
          }
          if (!isNew) return reply(true)
          this.#requests.add(reply)
          this.onChange(this)
          return Effect.sync(() => void this.#requests.delete(reply))
        },
        { blockedOn: this }
      )
      const leave = Effect.sync(() => {
        if (isCounted) this.#inFlight--
        this.onChange(this)
      })
      return Effect.ensuring(
        Effect.flatMap(admitted, (isAdmitted): Effect.Effect<A | undefined, E, R> =>
          isAdmitted ? effect : Effect.undefined
        ),
        leave
      )
    })
    return this.outer ? this.outer.run(own, isNew) : own
  }
}

/** The side of a join that the running code works for. A runtime that offers `irreversibleWork` must heed it. */
export const CurrentContender = Context.Reference<Contender | undefined>("signalbox/CurrentContender", {
  defaultValue: () => undefined
})
