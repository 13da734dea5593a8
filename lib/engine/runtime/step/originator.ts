/** The process that began an irreversible attempt, and whether it could still finish it. */
import { hostname } from "node:os"
import type { Originator } from "../../../store/entries.ts"
import type { Environment } from "../Environment.ts"

/** A process id alone is used again, above all in containers. */
const thisProcess = { host: hostname(), pid: process.pid, since: Math.round(performance.timeOrigin) }

export const originatorOf = ({ workerId }: Environment): Originator => ({ id: workerId, ...thisProcess })

/**
 * `alive` is known to be running, and an abandoned call may still be going on in it. `lost` has gone silent or has left,
 * and a frozen process looks the same. `gone` has certainly ended. `unknown` left no name.
 */
export type Liveness = "alive" | "lost" | "gone" | "unknown"

export const livenessOf = async ({ cluster }: Environment, by: Originator | undefined): Promise<Liveness> => {
  if (by === undefined) return "unknown"
  if (by.host === thisProcess.host && by.pid === thisProcess.pid && by.since === thisProcess.since) return "alive"
  return cluster.livenessOf(by.id)
}
