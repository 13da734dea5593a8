/** What an engine says about itself: its flows, its health, its fellow workers and its commits. */
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import type { WorkerRow } from "../../store/cluster/workers.ts"
import type { Writer } from "../../store/write/Writer.ts"
import { type Events, watchRuns } from "../cluster/Events.ts"
import { allWorkers, statusOf } from "../cluster/workerStatus.ts"
import type { ActiveRuns } from "./ActiveRuns.ts"
import type { Environment } from "./Environment.ts"

type Health = { readonly ok: true } | { readonly ok: false; readonly message: string }

interface Parts extends Pick<Environment, "registry" | "cluster" | "workerId"> {
  readonly activeRuns: Pick<ActiveRuns, "isOpen">
  readonly events: Events
  readonly writer: Pick<Writer, "failure">
  readonly describeSelf: () => WorkerRow
  readonly directory: string | undefined
}

export const makeEngineStatus = ({ activeRuns, cluster, events, writer, describeSelf, ...parts }: Parts) => ({
  /** This engine's `id` in the table of workers. */
  workerId: parts.workerId,
  /** Where this engine keeps files: beside a SQLite database, or `--workspaces`. */
  directory: parts.directory,
  /** The flows that were registered by name. */
  flows: () => parts.registry.named(),
  /** Calls `listener` after each commit with the `no` of every run that it changed, or with none if any may have. */
  watch: (listener: (runNos: ReadonlySet<number>) => void) => watchRuns(events, listener),
  health: (): Health => {
    if (writer.failure) return { ok: false, message: writer.failure.message }
    return activeRuns.isOpen ? { ok: true } : { ok: false, message: "The engine is starting or shutting down" }
  },
  /** This process, as it is now. */
  self: () => {
    const self = describeSelf()
    return statusOf(self, self)
  },
  /** Every process on the database, this one included. */
  workers: () => Effect.promise(() => allWorkers(cluster, describeSelf))
})

export class EngineStatus extends Context.Service<EngineStatus, ReturnType<typeof makeEngineStatus>>()(
  "signalbox/EngineStatus"
) {}
