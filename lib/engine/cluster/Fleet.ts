/** One engine's part among the others on its PostgreSQL database. This module is loaded only for PostgreSQL. */
import * as Clock from "effect/Clock"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import type { PrismaClient } from "../../store/database/Database.ts"
import type { Address } from "../../store/database/postgres/address.ts"
import { type PgBoss, startBoss } from "../../store/fleet/boss.ts"
import { type Bulletin, Bulletins } from "../../store/fleet/Bulletins.ts"
import { commitShared } from "../../store/fleet/commit.ts"
import { Handoffs, offerAgain } from "../../store/fleet/Handoffs.ts"
import { patient, takePulse } from "../../store/fleet/reads.ts"
import { dismiss } from "../../store/fleet/workers.ts"
import { SharedOutbox } from "../../store/outbox/shared.ts"
import type { News } from "../../store/write/changes.ts"
import type { Commit } from "../../store/write/commit.ts"
import { Core, type Options } from "../runtime/Core.ts"
import { catchUp } from "../runtime/catchUp.ts"
import { DatabaseClock } from "./DatabaseClock.ts"
import { Membership } from "./Membership.ts"
import { Peers } from "./Peers.ts"
import { describeSelf } from "./self.ts"
import { repeat } from "./tasks.ts"

/** How often a worker looks for what no bulletin has told it. */
const pollMillis = 2_000
const offersAtOnce = 1_000

export class Fleet {
  readonly commit: Commit
  readonly reads: PrismaClient
  readonly peers: Peers
  readonly handoffs: Handoffs
  readonly bulletins: Bulletins
  readonly membership: Membership
  /** It has parked a run for want of a worker, and so must wake that run if one comes. */
  hasParkedUnserved = false
  readonly #outbox = new SharedOutbox()
  #changed = new Set<number>()
  #isCatchingUp = false
  #roster: string | null | undefined
  #stopPolling: (() => Promise<void>) | undefined

  constructor(
    readonly core: Core,
    readonly client: PrismaClient,
    readonly server: Address,
    readonly boss: PgBoss,
    readonly clock: DatabaseClock
  ) {
    const { owner } = core
    this.reads = patient(client, () => core.writer.isClosed)
    this.peers = new Peers(
      this.reads,
      owner,
      () => describeSelf(core),
      () => this.#onNewPeers()
    )
    this.handoffs = new Handoffs(boss, {
      ...core.taker,
      code: () => core.registry.code,
      flows: () => this.peers.all.find(({ id }) => id === owner)?.flows ?? [],
      mayDrive: (need) => this.peers.mayDrive(need)
    })
    this.commit = commitShared(client, this.handoffs, core.options.outbox ?? this.#outbox)
    this.bulletins = new Bulletins(boss, `signalbox_${server.schema}`, owner, () => this.peers.isAlone)
    this.membership = new Membership(this)
  }

  async join(): Promise<void> {
    const { core } = this
    if (!this.server.isPooled) await this.bulletins.listen((bulletin) => this.#read(bulletin))
    await this.#outbox.refresh(this.client)
    await this.membership.join()
    await core.writer.command(dismiss(null, core.now()))
    await this.peers.refresh()
    // A store that was copied from SQLite has pending runs and no jobs.
    for (let after = this.peers.all.length === 0 ? 0 : undefined; after !== undefined;) {
      after = await core.writer.command(offerAgain(after, offersAtOnce))
    }
    this.#stopPolling = repeat(pollMillis, () => this.poll())
  }

  /** Tells the others that this worker's flows or state have changed. */
  async announce(): Promise<void> {
    await this.membership.report()
    this.bulletins.post({ hasNewFleet: true })
  }

  /** Passes on the news of a commit of this worker's own. */
  hear(news: News): void {
    this.bulletins.post(news)
    if (news.hasNewFleet) this.peers.refresh().catch(() => undefined)
  }

  /** Finds all that bulletins would have told. */
  async poll(): Promise<void> {
    const { core } = this
    const pulse = await this.clock.setBy(() => takePulse(this.client))
    const { dueAt, hasWork, hasSuspects, hasItems, hasSilence, roster } = pulse
    if (roster !== this.#roster) await this.#readRoster(roster)
    // What could not be told earlier, or had nobody to hear it, is told now.
    this.bulletins.post({})
    core.timers.arm(dueAt ?? Infinity)
    core.scheduler.lookForWork(hasWork, hasSuspects)
    if (hasItems) core.onItems()
    if (this.server.isPooled) core.tellWatchers(new Set())
    await catchUp(core, this.client)
    await this.membership.report()
    if (hasSilence) await this.membership.inherit()
  }

  /** Call it once the writer is closed. */
  async close(): Promise<void> {
    await this.#stopPolling?.()
    await this.membership.close()
    await this.bulletins.close()
    await this.boss.stop({ graceful: false })
  }

  async #readRoster(roster: string | null): Promise<void> {
    await this.#outbox.refresh(this.client)
    this.#roster = roster
    await this.peers.refresh()
  }

  #onNewPeers(): void {
    // The roster may go back to what the last poll saw, so it no longer vouches for the peers.
    this.#roster = undefined
    this.handoffs.reconsider()
    this.core.scheduler.lookForWork(true, true)
    if (this.hasParkedUnserved) this.core.announceAndWake()
    this.hasParkedUnserved = false
  }

  #read({ changed, hasOffers, hasSuspects, hasNotices, hasItems, hasNewFleet, isPartial }: Bulletin): void {
    const { core } = this
    if (!this.#stopPolling) return
    core.scheduler.lookForWork(hasOffers ?? false, hasSuspects ?? false)
    if (hasItems) core.onItems()
    if (hasNotices || isPartial) core.options.outbox?.onNotices()
    // A worker that has died may not have told of its last commits.
    if (isPartial || hasNewFleet) core.tellWatchers(new Set())
    if (isPartial || hasNewFleet) this.poll().catch(() => undefined)
    if (changed.length === 0) return
    core.tellWatchers(new Set(changed))
    for (const runNo of changed) this.#changed.add(runNo)
    void this.#catchUp()
  }

  async #catchUp(): Promise<void> {
    if (this.#isCatchingUp) return
    this.#isCatchingUp = true
    while (this.#changed.size > 0) {
      const changed = this.#changed
      this.#changed = new Set()
      // The next poll finds what this misses.
      await catchUp(this.core, this.client, changed).catch(() => undefined)
    }
    this.#isCatchingUp = false
  }
}

/** An engine on the database's clock, which has yet to `join`. */
export const makeMember = async (
  client: PrismaClient,
  server: Address,
  given: Context.Context<never>,
  options: Options
): Promise<Core> => {
  const clock = new DatabaseClock(Context.get(given, Clock.Clock))
  // The first read also makes a connection, which leaves the time too loosely known.
  for (let reads = 0; reads < 2; reads++) await clock.setBy(() => takePulse(client))
  const services = Context.add(given, Clock.Clock, clock.clock)
  const boss = await startBoss(server, (error) =>
    Effect.runForkWith(services)(Effect.logDebug(`pg-boss failed: ${error.message}`))
  )
  return new Core(client, services, options, (core) => new Fleet(core, client, server, boss, clock))
}
