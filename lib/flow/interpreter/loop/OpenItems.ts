/** The open items of a loop, each with its fiber or with a watch on what it waits for. */
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Fiber from "effect/Fiber"
import * as Latch from "effect/Latch"
import { FlowRuntime } from "../../FlowRuntime/port.ts"
import type { Ended, Item } from "./Item.ts"

type Running = Fiber.Fiber<unknown, unknown>

export class OpenItems {
  /** Open once something has happened that the loop has not looked at. */
  readonly news = Latch.makeUnsafe(false)
  readonly running = new Map<Item, Running>()
  readonly parked = new Set<Item>()
  /** The running items that have yet to replay all that is on record. */
  readonly behind = new Set<Item>()
  readonly #watchers = new Map<Item, Running>()
  readonly #ended: Array<readonly [Item, Ended]> = []
  readonly #woken: Array<Item> = []

  get size(): number {
    return this.running.size + this.parked.size
  }

  get all(): ReadonlyArray<Item> {
    return [...this.running.keys(), ...this.parked]
  }

  get hasNews(): boolean {
    return this.#ended.length + this.#woken.length > 0
  }

  enter(item: Item, hasRecord: boolean): void {
    this.parked.delete(item)
    if (hasRecord) this.behind.add(item)
    item.contender.entered()
    const fiber = item.fork(() => this.behind.delete(item) && this.news.openUnsafe())
    this.running.set(item, fiber)
    fiber.addObserver((exit) => {
      this.#ended.push([item, exit])
      this.news.openUnsafe()
    })
  }

  /** Parks the items that have suspended, enters those whose wait is over, and gives those that have a result. */
  takeResults(): ReadonlyArray<readonly [Item, Ended]> {
    this.news.closeUnsafe()
    for (const item of this.#woken.splice(0)) if (this.#watchers.delete(item)) this.enter(item, true)
    return this.#ended.splice(0).filter(([item, exit]) => {
      const hasResult = item.resultIn(exit) !== undefined
      this.running.delete(item)
      this.behind.delete(item)
      item.contender.exited(hasResult ? undefined : item.instance)
      if (!hasResult) this.#park(item)
      return hasResult
    })
  }

  /** For a loop that had suspended. An item that waits for nothing was held back, and tries again. */
  resume(): void {
    for (const item of Array.from(this.parked)) {
      if (item.instance.awaiting) this.#park(item)
      else this.enter(item, true)
    }
  }

  /** Interrupts every fiber. An irreversible step in flight has its grace period. */
  stop(): Effect.Effect<void> {
    return Effect.suspend(() => {
      const fibers = [...this.running.values(), ...this.#watchers.values()]
      this.#watchers.clear()
      this.#woken.length = 0
      return Fiber.interruptAll(fibers)
    })
  }

  #park(item: Item): void {
    const { services, instance } = item
    const { awaitAny } = Context.get(services, FlowRuntime)
    this.parked.add(item)
    if (!awaitAny || !instance.awaiting) return
    const watcher = Effect.runForkWith(services)(awaitAny(instance.awaiting))
    this.#watchers.set(item, watcher)
    watcher.addObserver((exit) => {
      if (Exit.isFailure(exit) || this.#watchers.get(item) !== watcher) return
      this.#woken.push(item)
      this.news.openUnsafe()
    })
  }
}
