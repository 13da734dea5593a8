/** Tells this process's drivers and followers what other processes have done to their runs. */
import type { PrismaClient } from "../../store/database/Database.ts"
import { hasEnded } from "../../store/entries.ts"
import { completionsSince, type Standing, standings } from "../../store/fleet/reads.ts"
import type { Core } from "./Core.ts"
import type { Drive } from "./Drive.ts"

const tellDrivers = async (client: PrismaClient, drives: ReadonlyMap<number, Drive>, runs: ReadonlyArray<Standing>) => {
  const woken: Array<Standing> = []
  for (const run of runs) {
    const drive = drives.get(run.no)!
    if (run.epoch !== drive.claim.epoch) drive.stop()
    else if (run.cancelRequestedAt !== null) drive.cancel()
    else {
      if (run.status === "quarantined") drive.quarantined()
      if (run.wakes > drive.heardWakes) woken.push(run)
    }
  }
  const since = woken.map(({ no }) => [no, drives.get(no)!.heardWakes] as const)
  for (const completed of await completionsSince(client, since)) drives.get(completed.runNo)!.hear(completed)
  for (const { no, wakes } of woken) drives.get(no)!.heardWakes = wakes
}

const tellFollowers = async ({ followers, reader }: Core, runs: ReadonlyArray<Standing>) => {
  const exits = await reader.exits(runs.filter(({ status }) => hasEnded(status)).map(({ no }) => no))
  for (const run of runs) {
    if (exits.has(run.no)) followers.notify(run.id, exits.get(run.no))
    else if (run.status === "suspended" || run.status === "quarantined") followers.notifyIfMoved(run.id, run.epoch)
  }
}

/** Looks at these runs, or at every run that this process cares about. */
export const catchUp = async (core: Core, client: PrismaClient, changed?: ReadonlySet<number>): Promise<void> => {
  // Taken first: what is read below says nothing about a driver that began after it.
  const drives = new Map<number, Drive>()
  for (const runNo of changed ?? core.scheduler.drives.keys()) {
    const drive = core.scheduler.drives.get(runNo)
    if (drive) drives.set(runNo, drive)
  }
  const followed = [...core.followers.runNos()].filter((runNo) => !drives.has(runNo) && (changed?.has(runNo) ?? true))
  const runs = await standings(client, [...drives.keys(), ...followed])
  await tellDrivers(
    client,
    drives,
    runs.filter(({ no }) => drives.has(no))
  )
  await tellFollowers(
    core,
    runs.filter(({ no }) => !drives.has(no))
  )
}
