/** Trades news with the other workers. A notification brings it at once, and a poll finds whatever those have missed. */
import * as Effect from "effect/Effect"
import { backgroundLoop, realInterval } from "../../../background.ts"
import type { Broadcast, Broadcaster } from "../../../store/cluster/Broadcaster.ts"
import { pollDatabase } from "../../../store/cluster/reads.ts"
import type { PrismaClient } from "../../../store/database/Database.ts"
import type { SharedOutbox } from "../../../store/outbox/shared.ts"
import { type LocalWorker, onClose, starting } from "../Cluster.ts"
import type { DatabaseClock } from "./DatabaseClock.ts"
import type { Membership } from "./Membership.ts"
import type { Peers } from "./Peers.ts"

const pollMillis = 2_000

interface Parts {
  readonly client: PrismaClient
  /** No notification gets through a connection pooler. */
  readonly isPooled: boolean
  readonly clock: DatabaseClock
  readonly peers: Peers
  readonly broadcaster: Broadcaster
  readonly membership: Membership
  readonly sharedOutbox: SharedOutbox
}

export class NewsFeed {
  #hasJoined = false

  constructor(
    readonly parts: Parts,
    readonly worker: Pick<LocalWorker, "events" | "outbox">
  ) {}

  listen() {
    const { broadcaster, peers, isPooled } = this.parts
    this.worker.events.on("committed", (news) => {
      broadcaster.post(news)
      // The next poll finds what this misses.
      if (news.hasNewFleet) peers.refresh().catch(() => undefined)
    })
    const listening = isPooled ? Effect.void : starting(() => broadcaster.listen((broadcast) => this.#read(broadcast)))
    return Effect.andThen(
      onClose(() => broadcaster.close()),
      listening
    )
  }

  keepPolling() {
    this.#hasJoined = true
    const poll = Effect.uninterruptible(Effect.promise(() => this.#poll()))
    return Effect.flatMap(realInterval(pollMillis), (tick) =>
      backgroundLoop("Looking for other workers' changes", Effect.andThen(tick, poll))
    )
  }

  async #poll(): Promise<void> {
    const { client, clock, peers, broadcaster, membership, sharedOutbox, isPooled } = this.parts
    const { events } = this.worker
    const { dueAt, hasWork, hasSuspects, hasItems, hasSilence, roster } = await clock.setBy(() => pollDatabase(client))
    if (roster !== peers.roster) {
      await sharedOutbox.refresh(client)
      peers.roster = roster
      await peers.refresh()
    }
    // What could not be told earlier, or had nobody to hear it, is told now.
    broadcaster.post({})
    events.emit("timerSet", dueAt ?? Infinity)
    events.emit("workOffered", hasWork, hasSuspects)
    if (hasItems) events.emit("itemsOffered")
    if (isPooled) events.emit("runsChanged", new Set())
    events.emit("changedElsewhere")
    await membership.report()
    if (hasSilence) await membership.takeOverDeadWorkers()
  }

  #read({ changed, hasOffers, hasSuspects, hasNotices, hasItems, hasNewFleet, isPartial }: Broadcast): void {
    const { events, outbox } = this.worker
    if (!this.#hasJoined) return
    events.emit("workOffered", hasOffers ?? false, hasSuspects ?? false)
    if (hasItems) events.emit("itemsOffered")
    if (hasNotices || isPartial) outbox?.onNotices()
    // A worker that has died may not have told of its last commits.
    if (isPartial || hasNewFleet) {
      events.emit("runsChanged", new Set())
      // If this fails, so will the next regular poll, which logs it.
      this.#poll().catch(() => undefined)
    }
    if (changed.length === 0) return
    events.emit("runsChanged", new Set(changed))
    events.emit("changedElsewhere", changed)
  }
}
