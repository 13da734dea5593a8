/** The workers on this database, for people and scrapers. */
import type { WorkerRow } from "../../store/cluster/workers.ts"
import type { ClusterView } from "./Cluster.ts"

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

/** `self` is what this worker says of itself now. */
export const statusOf = ({ flows, draining, ...row }: WorkerRow, self: WorkerRow): WorkerStatus => {
  const isSilent = self.seenAt - row.seenAt > silentMillis
  const state = isSilent ? "silent" : draining ? "draining" : row.capacity === 0 ? "starting" : "working"
  return { ...row, state, flows: (JSON.parse(flows) as Array<string>).toSorted(), isSelf: row.id === self.id }
}

/** Oldest first. */
export const allWorkers = async (cluster: ClusterView, describeSelf: () => WorkerRow): Promise<Array<WorkerStatus>> => {
  const others = await cluster.otherWorkers()
  const self = describeSelf()
  return [...others, self]
    .map((row) => statusOf(row, self))
    .toSorted((a, b) => a.startedAt - b.startedAt || a.id.localeCompare(b.id))
}
