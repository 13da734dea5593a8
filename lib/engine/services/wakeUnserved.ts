/** Wakes the runs that parked for want of a flow or a worker, whenever what they lacked may have come. */
import { wakeUnregistered } from "../../store/commands/resume.ts"
import type { Writer } from "../../store/write/Writer.ts"
import type { Cluster } from "../cluster/Cluster.ts"
import type { Events } from "../cluster/Events.ts"
import type { ActiveRuns } from "../runtime/ActiveRuns.ts"

interface Parts {
  readonly events: Events
  readonly cluster: Pick<Cluster, "announce">
  readonly activeRuns: Pick<ActiveRuns, "state">
  readonly writer: Writer
  readonly now: () => number
}

export const keepWakingUnserved = ({ events, cluster, activeRuns, writer, now }: Parts): void => {
  let isDue = false
  const wake = async () => {
    isDue = false
    // Whoever takes a woken run must know what this worker has.
    if (activeRuns.state !== "closing") await cluster.announce()
    if (activeRuns.state === "open") await writer.command(wakeUnregistered(now()))
  }
  // Events that come close together count as one. If the store fails, it sends another when it has recovered.
  const wakeSoon = () => {
    if (!isDue) setImmediate(() => void wake().catch(() => undefined))
    isDue = true
  }
  events.on("workerChanged", wakeSoon).on("mayServeMore", wakeSoon)
}
