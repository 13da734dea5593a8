/** Knows when an engine has settled: every fiber waits for another or for the test's clock, and all is written. */
import type * as Fiber from "effect/Fiber"
import type * as Supervisor from "effect/Supervisor"
import { clearTimeout, setTimeout } from "node:timers"
import type { Intercept } from "../engine/runtime/localWorker.ts"
import { yieldToEventLoop } from "../store/queries/query.ts"
import type { Commit } from "../store/write/commit.ts"
import type { Later } from "../store/write/Writer.ts"
import { areHanging, lookEveryMillis, mayHang } from "./hanging.ts"

type AnyFiber = Fiber.Fiber<unknown, unknown>

/** Work passes between fibers and the writer by way of the event loop, and is out of sight for fewer turns than this. */
const quietTurns = 4

export const closed = () => new Error("The test engine is closed.")

export class Activity implements Supervisor.Supervisor {
  /** `outside` is a wait for a promise or a callback, and `hanging` is one that only the test is likely to end. */
  readonly #fibers = new Map<AnyFiber, "runnable" | "outside" | "hanging" | "blocked">()
  /** Those that layers have forked, and theirs. One may listen to something outside for as long as it lives. */
  readonly #background = new WeakSet<AnyFiber>()
  /** The writes that the writer has put off. */
  readonly #putOff = new Set<() => void>()
  readonly #onChange: Array<() => void> = []
  #commits = 0
  #changes = 0
  #hasEnded = false

  /** `hasBackgroundWork` says whether a run is waiting for some background fiber. */
  constructor(readonly hasBackgroundWork: () => Promise<boolean>) {}

  onStart(fiber: AnyFiber, parent: AnyFiber | undefined): void {
    if (parent && this.#background.has(parent)) this.#background.add(fiber)
    this.onUnblock(fiber)
  }

  onBlock(fiber: AnyFiber, blockedOn: object | undefined): void {
    this.#fibers.set(fiber, blockedOn ? "blocked" : "outside")
    this.#changed()
  }

  onUnblock(fiber: AnyFiber): void {
    this.#fibers.set(fiber, "runnable")
    this.#changed()
  }

  onEnd(fiber: AnyFiber): void {
    this.#fibers.delete(fiber)
    this.#changed()
  }

  readonly intercept: Intercept = (commit) => {
    const counted: Commit = (batch) => {
      this.#commits++
      return commit(batch).finally(() => {
        this.#commits--
        this.#changed()
      })
    }
    const later: Later = (run) => {
      this.#putOff.add(run)
      return () => void this.#putOff.delete(run)
    }
    return Object.assign(counted, { later })
  }

  /** Call it once the layers are built, and before any run is driven. */
  noteBackground(): void {
    for (const fiber of this.#fibers.keys()) this.#background.add(fiber)
  }

  /** Makes `settle` fail, now and from now on. */
  end(): void {
    this.#hasEnded = true
    this.#changed()
  }

  /** If `isPatient`, a step that waits on something real is waited for however long it takes. */
  async settle(isPatient = false): Promise<void> {
    if (isPatient)
      for (const [fiber, state] of this.#fibers) if (state === "hanging") this.#fibers.set(fiber, "outside")
    for (let quiet = 0; quiet < quietTurns;) {
      const before = this.#changes
      await yieldToEventLoop()
      if (this.#hasEnded) throw closed()
      const isBusy = this.#changes !== before || (await this.#isBusy())
      if (isBusy && this.#changes === before) await this.#nextChange(isPatient)
      quiet = isBusy || this.#changes !== before || this.#flush() ? 0 : quiet + 1
    }
  }

  /** Finding that a step hangs is a change too. */
  async #nextChange(isPatient: boolean): Promise<void> {
    const before = this.#changes
    const suspects = [...this.#fibers].flatMap(([fiber, state]) =>
      state === "outside" && mayHang(fiber) ? [fiber] : []
    )
    for (let silentMillis = lookEveryMillis; this.#changes === before; silentMillis += lookEveryMillis) {
      await new Promise<void>((resolve) => {
        const timer = suspects.length > 0 ? setTimeout(resolve, lookEveryMillis) : undefined
        this.#onChange.push(() => (clearTimeout(timer), resolve()))
      })
      // What came in while the process was busy has its turn first.
      await yieldToEventLoop()
      if (this.#changes !== before) return
      if (!areHanging(isPatient ? 0 : silentMillis)) continue
      for (const fiber of suspects) this.#fibers.set(fiber, "hanging")
      this.#changed()
    }
  }

  async #isBusy(): Promise<boolean> {
    if (this.#commits > 0) return true
    const active = [...this.#fibers].filter(([, state]) => state === "runnable" || state === "outside")
    if (active.some(([fiber, state]) => state === "runnable" || !this.#background.has(fiber))) return true
    return active.length > 0 && this.hasBackgroundWork()
  }

  /** Gives whether there was anything to write. */
  #flush(): boolean {
    const writes = [...this.#putOff]
    this.#putOff.clear()
    for (const write of writes) write()
    return writes.length > 0
  }

  #changed(): void {
    this.#changes++
    for (const notify of this.#onChange.splice(0)) notify()
  }
}
