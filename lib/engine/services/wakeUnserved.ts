/** Wakes the runs that parked for want of a flow or a worker, whenever what they lacked may have come. */
import * as Effect from "effect/Effect"
import * as Latch from "effect/Latch"
import { setImmediate } from "node:timers/promises"
import { backgroundLoop } from "../../background.ts"
import { wakeUnregistered } from "../../store/commands/resume.ts"
import type { Writer } from "../../store/write/Writer.ts"
import type { Cluster } from "../cluster/Cluster.ts"
import type { Events } from "../cluster/Events.ts"
import type { ActiveRuns } from "../runtime/ActiveRuns.ts"

interface Parts {
  readonly events: Events
  readonly cluster: Pick<Cluster, "announce">
  readonly activeRuns: Pick<ActiveRuns, "isOpen">
  readonly writer: Pick<Writer, "command">
  readonly now: () => number
}

export const keepWakingUnserved = ({ events, cluster, activeRuns, writer, now }: Parts) => {
  const isDue = Latch.makeUnsafe(false)
  const wakeSoon = () => void isDue.openUnsafe()
  events.on("workerChanged", wakeSoon).on("mayServeMore", wakeSoon)
  const turn = Effect.gen(function* () {
    yield* isDue.await
    // Events that come close together count as one.
    yield* Effect.promise(() => setImmediate())
    isDue.closeUnsafe()
    // Whoever takes a woken run must know what this worker has.
    yield* Effect.onError(Effect.promise(cluster.announce), () => isDue.open)
    // If this fails, the writer logs that, and sends `mayServeMore` when it has recovered.
    if (activeRuns.isOpen) writer.command(wakeUnregistered(now())).catch(() => undefined)
  })
  return backgroundLoop("Telling other workers what this one has", turn)
}
