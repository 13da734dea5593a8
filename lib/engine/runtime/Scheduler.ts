/** Claims pending runs while it has places, and starts a drive for each claim. Other runs wait on disk. */
import * as Effect from "effect/Effect"
import { suspectAfter, type Wanted } from "../../store/status/index.ts"
import type { Claim, News, RoundRows } from "../../store/write/changes.ts"
import type { Cluster } from "../cluster/Cluster.ts"
import type { Events } from "../cluster/Events.ts"
import type { ActiveRuns } from "./ActiveRuns.ts"
import type { Drive } from "./Drive.ts"

const claimsAtOnce = 250
/** How long interrupted steps get to unwind, and their runs to be released. Shutdown counts real time. */
const releaseMillis = 2_000

interface Parts {
  readonly activeRuns: ActiveRuns
  readonly cluster: Pick<Cluster, "claim" | "mayDrive">
  readonly events: Events
  readonly isStoreDown: () => boolean
  readonly makeDrive: (claim: Claim, known: RoundRows | undefined) => Drive
}

export class Scheduler {
  readonly #runs: ActiveRuns
  #mayHaveSuspects = true
  /** The suspects that are being driven, each with the number of its waits for other runs. */
  readonly #suspects = new Map<Drive, number>()
  #isClaiming = false
  readonly #whenIdle: Array<() => void> = []

  constructor(readonly parts: Parts) {
    const runs = (this.#runs = parts.activeRuns)
    parts.events
      .on("committed", (news) => this.hear(news))
      .on("workOffered", (ordinary, suspects) => this.lookForWork(ordinary, suspects))
      .on("rejoined", () => runs.heldScopes.clear())
      .on("storeFailed", () => runs.state === "closing" && this.#stopWaiting())
  }

  open(): void {
    if (this.#runs.state !== "waiting") return
    this.#enter("open")
    void this.#fillPlaces()
  }

  /** Starts no more steps, gives those in flight this long to finish, and releases every run. */
  async drain(graceMillis: number): Promise<void> {
    if (this.#runs.state !== "closing") this.#enter("draining")
    for (const drive of this.#runs.drives.values()) drive.halt()
    await this.#idle(graceMillis)
    await this.#endDrives("abandon")
  }

  /** Without a drain first, only irreversible steps are waited for, and briefly. Open scopes are dropped, not closed. */
  async close(): Promise<void> {
    this.#enter("closing")
    await this.#endDrives("stop")
    await this.#endDrives("abandon")
  }

  /** Runs `admit` with a place kept for its run, if there is one and no other run is waiting for it. */
  async withPlace<A>(flow: string, admit: (hasPlace: boolean) => Promise<A>): Promise<A> {
    const hasPlace = this.#runs.unwanted > 0 && this.parts.cluster.mayDrive({ flow })
    return hasPlace ? this.#reserving(1, () => admit(true)) : admit(false)
  }

  /**
   * A driver that waits in memory for another run gives up its place meanwhile, or all could wait for a place.
   * A suspect gives up its turn too, since the other run may be one as well.
   */
  lendingPlace<A, E>(runNo: number, wait: Effect.Effect<A, E>): Effect.Effect<A, E> {
    const drive = this.#runs.drives.get(runNo)
    const lend = (places: number) =>
      Effect.sync(() => {
        this.#runs.lent += places
        if (drive && this.#suspects.has(drive)) this.#suspects.set(drive, this.#suspects.get(drive)! + places)
        void this.#fillPlaces()
      })
    return Effect.acquireUseRelease(
      lend(1),
      () => wait,
      () => lend(-1)
    )
  }

  launch(claimed: Claim, known?: RoundRows): void {
    const { drives, drivesById, isStopping } = this.#runs
    const drive = this.parts.makeDrive(claimed, known)
    drives.get(claimed.runNo)?.stop()
    drives.set(claimed.runNo, drive)
    drivesById.set(claimed.id, drive)
    if (claimed.crashes >= suspectAfter) this.#suspects.set(drive, 0)
    if (isStopping) drive.halt()
    drive.start(() => {
      if (drives.get(claimed.runNo) === drive) drives.delete(claimed.runNo)
      if (drivesById.get(claimed.id) === drive) drivesById.delete(claimed.id)
      this.#suspects.delete(drive)
      this.#noticeIdle()
      void this.#fillPlaces()
    })
  }

  /** Drives a pending run ahead of the queue. */
  async claimNow(runNo: number): Promise<void> {
    if (this.#runs.isOpen) await this.#claim("named", runNo, 1)
  }

  hear(news: News): void {
    const { drives, spare } = this.#runs
    this.#runs.spare = 0
    for (const claimed of news.claimed) this.launch(claimed, news.rounds.get(claimed.runNo))
    for (const completed of news.completed) drives.get(completed.runNo)?.hear(completed)
    for (const runNo of news.quarantined) drives.get(runNo)?.quarantined()
    for (const runNo of news.cancelled) drives.get(runNo)?.cancel()
    this.lookForWork(news.hasOffers, news.hasSuspects)
    // Work that was offered during the commit may have found every place kept.
    if (spare > 0) void this.#fillPlaces()
  }

  lookForWork(ordinary: boolean, suspects: boolean): void {
    this.#runs.mayHaveWork ||= ordinary
    this.#mayHaveSuspects ||= suspects
    if (ordinary || suspects) void this.#fillPlaces()
  }

  get #isDrivingSuspect(): boolean {
    return [...this.#suspects.values()].includes(0)
  }

  #enter(state: ActiveRuns["state"]): void {
    this.#runs.state = state
    this.parts.events.emit("workerChanged")
  }

  #endDrives(how: "stop" | "abandon"): Promise<void> {
    for (const drive of this.#runs.drives.values()) drive[how]()
    return this.#idle(this.parts.isStoreDown() ? 0 : releaseMillis)
  }

  /** Resolves once no run is driven, or after this much real time. */
  #idle(withinMillis: number): Promise<void> {
    return new Promise((resolve) => {
      const timer = setTimeout(resolve, withinMillis)
      this.#whenIdle.push(() => resolve(clearTimeout(timer)))
      this.#noticeIdle()
    })
  }

  #stopWaiting(): void {
    for (const notify of this.#whenIdle.splice(0)) notify()
  }

  #noticeIdle(): void {
    if (this.#runs.drives.size + this.#runs.reserved === 0) this.#stopWaiting()
  }

  async #reserving<A>(places: number, use: () => Promise<A>): Promise<A> {
    this.#runs.reserved += places
    try {
      return await use()
    } finally {
      this.#runs.reserved -= places
      this.#noticeIdle()
      void this.#fillPlaces()
    }
  }

  /** Gives how many it found, or nothing if the store failed. The store says so again when it has recovered. */
  #claim(which: Wanted, argument: number, places: number): Promise<number | undefined> {
    return this.#reserving(places, () => this.parts.cluster.claim(which, argument).catch(() => undefined))
  }

  async #fillPlaces(): Promise<void> {
    const runs = this.#runs
    if (this.#isClaiming) return
    this.#isClaiming = true
    while (runs.isOpen && runs.free > 0) {
      if (runs.mayHaveWork) {
        runs.mayHaveWork = false
        const wanted = Math.min(runs.free, claimsAtOnce)
        if ((await this.#claim("ordinary", wanted, wanted)) === wanted) runs.mayHaveWork = true
      } else if (!this.#mayHaveSuspects || this.#isDrivingSuspect) {
        break
      }
      if (!this.#mayHaveSuspects || this.#isDrivingSuspect || !runs.isOpen) continue
      this.#mayHaveSuspects = false
      const found = await this.#claim("suspect", 1, 1)
      this.#mayHaveSuspects ||= found !== 0
      if (found === undefined) break
    }
    this.#isClaiming = false
  }
}
