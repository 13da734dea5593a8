/** pg-boss, with its tables beside ours. It is loaded only for PostgreSQL. */
import { type ConstructorOptions, PgBoss, type Queue } from "pg-boss"
import type { Address } from "../database/postgres/address.ts"
import { watched } from "../database/postgres/watched.ts"
import { queues } from "./queues.ts"

export type { PgBoss }

/** The longest that pg-boss can keep a job: 68 years. */
const forever = 2 ** 31 - 1

const settings: Record<keyof typeof queues, Omit<Queue, "name">> = {
  ordinary: { retentionSeconds: forever, warningQueueSize: forever },
  suspect: { retentionSeconds: forever },
  dead: { retentionSeconds: forever, expireInSeconds: 5, retryLimit: 1_000_000 },
  alive: { heartbeatSeconds: 10, expireInSeconds: 23 * 3_600, retryLimit: 0, deadLetter: queues.dead }
}

export const startBoss = async (server: Address, onError: (error: Error) => void): Promise<PgBoss> => {
  const boss = new PgBoss({
    // It hands all of its options to its pool.
    ...(watched(server.config) as ConstructorOptions),
    // Its own connections, so that a heartbeat never queues behind our reads.
    max: 2,
    schema: server.schema,
    createSchema: false,
    schedule: false,
    registerInstance: false,
    openTelemetry: { enabled: false },
    // It supervises once a minute by itself, and at each poll while a worker is silent. That must then find work to do.
    monitorIntervalSeconds: 1,
    flowIntervalSeconds: 3_600
  })
  boss.on("error", onError)
  try {
    await boss.start()
    for (const [kind, name] of Object.entries(queues)) {
      await boss.createQueue(name, settings[kind as keyof typeof queues])
    }
    return boss
  } catch (error) {
    await boss.stop({ graceful: false })
    throw error
  }
}
