/** Tells this process's drivers and followers what other processes have done to their runs. */
import * as Effect from "effect/Effect"
import * as Latch from "effect/Latch"
import { backgroundLoop } from "../../background.ts"
import { completionsInItemsSince, completionsSince, findRunStates, type RunState } from "../../store/cluster/reads.ts"
import type { PrismaClient } from "../../store/database/Database.ts"
import { hasEnded } from "../../store/entries.ts"
import type { Reader } from "../../store/Reader.ts"
import type { Events } from "../cluster/Events.ts"
import type { Drive } from "./Drive.ts"
import type { Followers } from "./following/Followers.ts"

interface Parts {
  readonly client: PrismaClient
  readonly reader: Reader
  readonly events: Events
  readonly drives: ReadonlyMap<number, Drive>
  readonly followers: Followers
}

const tellDrivers = async (client: PrismaClient, drives: ReadonlyMap<number, Drive>, runs: ReadonlyArray<RunState>) => {
  const woken: Array<RunState> = []
  for (const run of runs) {
    const drive = drives.get(run.no)!
    if (run.epoch !== drive.claim.epoch) drive.stop()
    else if (run.cancelRequestedAt !== null) drive.cancel()
    else {
      if (run.status === "quarantined") drive.quarantined()
      if (run.wakes > drive.heardWakes) woken.push(run)
    }
  }
  const since: Array<readonly [number, number]> = []
  for (const { no: runNo } of woken) {
    const drive = drives.get(runNo)!
    const { round, heardWakes } = drive
    if (!round?.loops.size) since.push([runNo, heardWakes])
    else {
      const items = [...round.withItems()].flatMap(({ place }) => place ?? [])
      const at = { runNo, round: round.address.ordinal }
      for (const completed of await completionsInItemsSince(client, at, heardWakes, items)) drive.hear(completed)
    }
  }
  for (const completed of await completionsSince(client, since)) drives.get(completed.runNo)!.hear(completed)
  for (const { no, wakes } of woken) drives.get(no)!.heardWakes = wakes
}

const tellFollowers = async ({ followers, reader }: Parts, runs: ReadonlyArray<RunState>) => {
  const exits = await reader.exits(runs.filter(({ status }) => hasEnded(status)).map(({ no }) => no))
  for (const run of runs) {
    if (exits.has(run.no)) followers.notify(run.id, exits.get(run.no))
    else if (run.status === "suspended" || run.status === "quarantined") followers.notifyIfMoved(run.id, run.epoch)
  }
}

/** Looks at these runs, or at every run that this process cares about. */
const catchUp = async (parts: Parts, changed: ReadonlySet<number> | undefined): Promise<void> => {
  const { client } = parts
  // Taken first: what is read below says nothing about a driver that began after it.
  const drives = new Map<number, Drive>()
  for (const runNo of changed ?? parts.drives.keys()) {
    const drive = parts.drives.get(runNo)
    if (drive) drives.set(runNo, drive)
  }
  const followed = [...parts.followers.runNos()].filter((runNo) => !drives.has(runNo) && (changed?.has(runNo) ?? true))
  const runs = await findRunStates(client, [...drives.keys(), ...followed])
  const [driven, others] = [runs.filter(({ no }) => drives.has(no)), runs.filter(({ no }) => !drives.has(no))]
  await tellDrivers(client, drives, driven)
  await tellFollowers(parts, others)
}

export const keepCatchingUp = (parts: Parts) => {
  const hasNews = Latch.makeUnsafe(false)
  /** It is not set while every run must be looked at. */
  let changed: Set<number> | undefined = new Set()
  parts.events.on("changedElsewhere", (runNos) => {
    if (!runNos) changed = undefined
    for (const runNo of runNos ?? []) changed?.add(runNo)
    hasNews.openUnsafe()
  })
  // What a failed turn misses is found after the next poll, which has every run looked at.
  const turn = Effect.promise(() => {
    const taken = changed
    changed = new Set()
    hasNews.closeUnsafe()
    return catchUp(parts, taken)
  })
  return backgroundLoop("Reading what other workers did to this one's runs", Effect.andThen(hasNews.await, turn))
}
