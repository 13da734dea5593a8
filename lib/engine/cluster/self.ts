/** What an engine says of itself in the table of workers. */
import { hostname } from "node:os"
import type { WorkerRow } from "../../store/fleet/workers.ts"
import type { Core } from "../runtime/Core.ts"

export const describeSelf = ({ owner, registry, scheduler, options, startedAt, now }: Core): WorkerRow => ({
  id: owner,
  host: hostname(),
  pid: process.pid,
  flows: JSON.stringify(registry.named().map(({ _tag }) => _tag)),
  active: scheduler.drives.size,
  // It has no place to offer until its code is loaded.
  capacity: scheduler.state === "waiting" ? 0 : options.maxActiveRuns,
  draining: scheduler.state === "draining",
  startedAt,
  seenAt: now()
})
