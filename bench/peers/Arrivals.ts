/** Counts the runs that have reached their wait, for engines that do not say when a run is parked. */
import { setTimeout as sleep } from "node:timers/promises"

export class Arrivals {
  readonly #arrived = new Set<string>()
  #expected = 0

  expectOne(): void {
    this.#expected++
  }

  /** A body may run more than once, so each run names itself. */
  arrive(id: string): void {
    this.#arrived.add(id)
  }

  async complete(): Promise<void> {
    while (this.#arrived.size < this.#expected) await sleep(50)
  }
}
