/** Decides which runs are driven. Past its bound, runs wait on disk as `pending`. */
import * as Effect from "effect/Effect"
import { claim, suspectAfter, type Wanted } from "../../store/commands/schedule.ts"
import type { Claim, News, RoundRows } from "../../store/write/changes.ts"
import type { Core } from "./Core.ts"
import { Drive } from "./Drive.ts"

const claimsAtOnce = 250

export class Scheduler {
  readonly drives = new Map<number, Drive>()
  /** The same drives, by their run's id. */
  readonly drivesById = new Map<string, Drive>()
  state: "waiting" | "open" | "draining" = "waiting"
  /** Places that are kept for claims on their way to the store. */
  #reserved = 0
  /** Places that are kept for the runs which the commit under way has made pending. */
  #spare = 0
  #lent = 0
  #mayHaveWork = true
  #mayHaveSuspects = true
  /** The suspects that are being driven, each with the number of its waits for other runs. */
  readonly #suspects = new Map<Drive, number>()
  #isClaiming = false
  readonly #whenIdle: Array<() => void> = []

  constructor(readonly core: Core) {}

  get isOpen(): boolean {
    return this.state === "open"
  }

  open(): void {
    if (this.state !== "waiting") return
    this.state = "open"
    this.core.changed()
    void this.#pump()
  }

  /** Takes no more runs, and tells each driver to start no more steps. */
  drain(): void {
    this.state = "draining"
    this.core.changed()
    for (const drive of this.drives.values()) drive.halt()
  }

  /** Resolves once no run is driven, or after this much real time. */
  idle(withinMillis: number): Promise<void> {
    return new Promise((resolve) => {
      const timer = setTimeout(resolve, withinMillis)
      this.#whenIdle.push(() => resolve(clearTimeout(timer)))
      this.#noticeIdle()
    })
  }

  /** Resolves every `idle` now. */
  stopWaiting(): void {
    for (const notify of this.#whenIdle.splice(0)) notify()
  }

  /** Runs `admit` with a place kept for its run, if there is one and no other run is waiting for it. */
  async withPlace<A>(flow: string, admit: (hasPlace: boolean) => Promise<A>): Promise<A> {
    const hasPlace = this.#unwanted > 0 && (this.core.fleet?.peers.mayDrive({ flow }) ?? true)
    return hasPlace ? this.#reserving(1, () => admit(true)) : admit(false)
  }

  /** Gives how many places it keeps. They are free again when a commit is next heard of. */
  keepSparePlaces(wanted: number): number {
    this.#spare = 0
    return (this.#spare = Math.min(wanted, this.#unwanted))
  }

  /**
   * A driver that waits in memory for another run gives up its place meanwhile, or all could wait for a place.
   * A suspect gives up its turn too, since the other run may be one as well.
   */
  lendingPlace<A, E>(runNo: number, wait: Effect.Effect<A, E>): Effect.Effect<A, E> {
    const drive = this.drives.get(runNo)
    const lend = (places: number) =>
      Effect.sync(() => {
        this.#lent += places
        if (drive && this.#suspects.has(drive)) this.#suspects.set(drive, this.#suspects.get(drive)! + places)
        void this.#pump()
      })
    return Effect.acquireUseRelease(
      lend(1),
      () => wait,
      () => lend(-1)
    )
  }

  launch(claimed: Claim, known?: RoundRows): void {
    const drive = new Drive(this.core, claimed, known)
    this.drives.get(claimed.runNo)?.stop()
    this.drives.set(claimed.runNo, drive)
    this.drivesById.set(claimed.id, drive)
    if (claimed.crashes >= suspectAfter) this.#suspects.set(drive, 0)
    if (this.state === "draining") drive.halt()
    drive.start(() => {
      if (this.drives.get(claimed.runNo) === drive) this.drives.delete(claimed.runNo)
      if (this.drivesById.get(claimed.id) === drive) this.drivesById.delete(claimed.id)
      this.#suspects.delete(drive)
      this.#noticeIdle()
      void this.#pump()
    })
  }

  /** Drives a pending run ahead of the queue. */
  async claimNow(runNo: number): Promise<void> {
    if (this.isOpen) await this.#claim("named", runNo, 1)
  }

  hear(news: News): void {
    const hadSpare = this.#spare > 0
    this.#spare = 0
    for (const claimed of news.claimed) this.launch(claimed, news.rounds.get(claimed.runNo))
    for (const completed of news.completed) this.drives.get(completed.runNo)?.hear(completed)
    for (const runNo of news.quarantined) this.drives.get(runNo)?.quarantined()
    for (const runNo of news.cancelled) this.drives.get(runNo)?.cancel()
    this.lookForWork(news.hasOffers, news.hasSuspects)
    // Work that was offered during the commit may have found every place kept.
    if (hadSpare) void this.#pump()
  }

  lookForWork(ordinary: boolean, suspects: boolean): void {
    this.#mayHaveWork ||= ordinary
    this.#mayHaveSuspects ||= suspects
    if (ordinary || suspects) void this.#pump()
  }

  /** The free places that no older run is waiting for. */
  get #unwanted(): number {
    return this.isOpen && !this.#mayHaveWork ? Math.max(this.#free, 0) : 0
  }

  get #isDrivingSuspect(): boolean {
    return [...this.#suspects.values()].includes(0)
  }

  get #free(): number {
    return this.core.options.maxActiveRuns + this.#lent - this.drives.size - this.#reserved - this.#spare
  }

  #noticeIdle(): void {
    if (this.drives.size + this.#reserved === 0) this.stopWaiting()
  }

  async #reserving<A>(places: number, use: () => Promise<A>): Promise<A> {
    this.#reserved += places
    try {
      return await use()
    } finally {
      this.#reserved -= places
      this.#noticeIdle()
      void this.#pump()
    }
  }

  /** Gives how many it found, or nothing if the store failed. The store says so again when it has recovered. */
  #claim(which: Wanted, argument: number, places: number): Promise<number | undefined> {
    const { writer, owner, fleet, now } = this.core
    const command = fleet ? fleet.handoffs.take(which, argument) : claim(which, [argument], owner, now())
    return this.#reserving(places, () => writer.raw(command).catch(() => undefined))
  }

  async #pump(): Promise<void> {
    if (this.#isClaiming) return
    this.#isClaiming = true
    while (this.isOpen && this.#free > 0) {
      if (this.#mayHaveWork) {
        this.#mayHaveWork = false
        const wanted = Math.min(this.#free, claimsAtOnce)
        if ((await this.#claim("ordinary", wanted, wanted)) === wanted) this.#mayHaveWork = true
      } else if (!this.#mayHaveSuspects || this.#isDrivingSuspect) {
        break
      }
      if (!this.#mayHaveSuspects || this.#isDrivingSuspect || !this.isOpen) continue
      this.#mayHaveSuspects = false
      const found = await this.#claim("suspect", 1, 1)
      this.#mayHaveSuspects ||= found !== 0
      if (found === undefined) break
    }
    this.#isClaiming = false
  }
}
