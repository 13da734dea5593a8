/** The cluster of one. A SQLite database has a lock, so every earlier worker has ended and no other can come. */
import * as Effect from "effect/Effect"
import { replaceAllWorkers } from "../../store/cluster/workers.ts"
import type { PrismaClient } from "../../store/database/Database.ts"
import { Reader } from "../../store/Reader.ts"
import { claim } from "../../store/status/index.ts"
import { commitTo } from "../../store/write/commit.ts"
import { type Cluster, type Connection, onClose, starting } from "./Cluster.ts"

export const connectSingle = (client: PrismaClient): Connection => ({
  join: Effect.fnUntraced(function* (worker) {
    const writer = worker.makeWriter(commitTo(client, worker.outbox, worker))
    yield* onClose(() => writer.close())
    yield* starting(() => writer.command(replaceAllWorkers(worker.describe())))
    const cluster: Cluster = {
      isShared: false,
      peers: () => [],
      refreshPeers: async () => {},
      otherWorkers: async () => [],
      livenessOf: async () => "gone",
      mayDrive: () => true,
      claim: (which, argument) => writer.raw(claim(which, [argument], worker.owner, worker.now())),
      whoIsLeft: () => Effect.succeed("nobody"),
      announce: async () => {},
      confirmLease: () => Effect.void,
      lock: (_name, _sharedId, onHeld) => {
        onHeld()
        return () => {}
      }
    }
    return { cluster, writer, reader: new Reader(client) }
  })
})
