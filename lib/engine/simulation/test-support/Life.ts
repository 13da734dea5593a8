/** One engine, from its start to its crash, with nothing left to real time. */
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as ManagedRuntime from "effect/ManagedRuntime"
import type { Database } from "../../../store/database/Database.ts"
import type { Change } from "../../../store/write/changes.ts"
import type { Commit } from "../../../store/write/commit.ts"
import type { Later } from "../../../store/write/Writer.ts"
import { layerOverDatabase, type Services } from "../../layer.ts"
import { type Control, controlOf } from "../../test-support/control.ts"
import type { Side } from "./killers.ts"

export interface Fate {
  /** Called as each commit begins. It may say on which side of it the process dies. */
  readonly onCommit: (batch: ReadonlyArray<Change>) => Side | undefined
  /** Breaks the engine on purpose. */
  readonly sabotage: ((commit: Commit) => Commit) | undefined
}

const turn = () => new Promise((resolve) => setImmediate(resolve))

/** Without a commit or a step for this many turns of the event loop, every fiber is waiting for something. */
const quietTurns = 6

export class Life {
  isDead = false
  #control: Control | undefined
  #activity = 0
  #isCommitting = false
  readonly #timers = new Set<() => void>()
  readonly #runtime
  #onDeath: (() => void) | undefined

  constructor(
    base: Context.Context<Database>,
    flows: Layer.Layer<never, never, Services>,
    fate: Fate,
    maxActiveRuns: number,
    deployment?: string
  ) {
    const later: Later = (run) => {
      this.#timers.add(run)
      return () => void this.#timers.delete(run)
    }
    const intercept = (real: Commit) => {
      const mortal: Commit = async (batch) => {
        const side = this.isDead ? "before" : fate.onCommit(batch)
        this.#isCommitting = true
        const committed = side === "before" ? undefined : await real(batch)
        this.#isCommitting = false
        this.stir()
        if (committed && !side) return committed
        this.isDead = true
        this.#onDeath?.()
        throw new Error("The process is dead")
      }
      return Object.assign(fate.sabotage?.(mortal) ?? mortal, { later })
    }
    const engine = Layer.provideMerge(
      layerOverDatabase({ isHosted: true, intercept, maxActiveRuns, deployment }),
      Layer.succeedContext(base)
    )
    this.#runtime = ManagedRuntime.make(Layer.provideMerge(flows, engine))
  }

  stir(): void {
    this.#activity++
  }

  /** A start that a crash has cut off may never end, as in a real process. */
  begin(): Promise<void> {
    return new Promise((resolve, reject) => {
      this.#onDeath = resolve
      this.#start().then(resolve, reject)
    })
  }

  async #start(): Promise<void> {
    const services = await this.#runtime.context().catch((error: unknown) => {
      if (!this.isDead) throw error
    })
    if (!services) return
    this.#control = controlOf(services)
    await this.#runtime.runPromise(this.#control.begin(services))
  }

  /** Gives a command without waiting for it. One that is refused or cut off is not acknowledged. */
  command(give: (control: Control) => Effect.Effect<unknown, unknown>, onAcknowledged?: () => void): void {
    if (!this.#control || this.isDead) return
    this.stir()
    this.#runtime.runFork(Effect.map(give(this.#control), () => this.isDead || onAcknowledged?.()))
  }

  /** Returns once nothing more will happen without a person or the clock, or the process has died. */
  async settle(): Promise<void> {
    for (let quiet = 0; !this.isDead;) {
      const before = this.#activity
      await turn()
      quiet = this.#activity === before && !this.#isCommitting ? quiet + 1 : 0
      if (quiet < quietTurns) continue
      if (this.#timers.size === 0) return
      const due = [...this.#timers]
      this.#timers.clear()
      for (const run of due) run()
      quiet = 0
    }
  }

  kill(): Promise<void> {
    this.isDead = true
    return this.#runtime.dispose()
  }
}
