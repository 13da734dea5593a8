/** The workers on this database, for people and scrapers. */
import { listWorkers, type WorkerRow } from "../../store/fleet/workers.ts"
import type { Core } from "../runtime/Core.ts"
import { describeSelf } from "./self.ts"

/** A worker reports every two seconds. One that has missed this many is likely dead, and about to be found so. */
const silentMillis = 8_000

export interface WorkerStatus extends Pick<WorkerRow, "id" | "host" | "pid" | "active" | "capacity"> {
  readonly state: "starting" | "working" | "draining" | "silent"
  readonly flows: ReadonlyArray<string>
  readonly startedAt: number
  readonly seenAt: number
  /** Whether it is this process. */
  readonly isSelf: boolean
}

const statusOf = (core: Core, { flows, draining, ...row }: WorkerRow): WorkerStatus => {
  const isSilent = core.now() - row.seenAt > silentMillis
  const state = isSilent ? "silent" : draining ? "draining" : row.capacity === 0 ? "starting" : "working"
  return { ...row, state, flows: (JSON.parse(flows) as Array<string>).toSorted(), isSelf: row.id === core.owner }
}

export const ownStatus = (core: Core): WorkerStatus => statusOf(core, describeSelf(core))

/** Oldest first. */
export const roster = async (core: Core): Promise<Array<WorkerStatus>> => {
  // Not the reader's client, which would wait out an outage.
  const rows = core.fleet ? await listWorkers(core.fleet.client) : []
  const others = rows.filter(({ id }) => id !== core.owner).map((row) => statusOf(core, row))
  return [...others, ownStatus(core)].toSorted((a, b) => a.startedAt - b.startedAt || a.id.localeCompare(b.id))
}
