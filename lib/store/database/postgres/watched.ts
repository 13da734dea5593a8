/**
 * Connections for a pool, which close themselves once they are of no more use. After a failover the old server may
 * neither answer nor hang up, and TCP takes a quarter of an hour to give up. Or it answers, and takes no writes.
 */
import type { Socket } from "node:net"
import pg from "pg"

/** A pooler hides which backend has a statement, so any long one of this process's counts. */
const longStatements = `SELECT 1 FROM pg_stat_activity
  WHERE application_name = current_setting('application_name') AND pid <> pg_backend_pid() AND state = 'active'
    AND wait_event_type IS DISTINCT FROM 'Client' AND query_start < now() - $1::interval`

/** Asks on a new connection whether the silence is only a statement that takes long. */
const isAtWork = async (config: pg.ClientConfig, forMillis: number): Promise<boolean> => {
  const witness = new pg.Client({ ...config, query_timeout: config.connectionTimeoutMillis })
  witness.on("error", () => undefined)
  try {
    await witness.connect()
    return (await witness.query(longStatements, [`${forMillis} ms`])).rows.length > 0
  } catch {
    return false
  } finally {
    void witness.end()
  }
}

const readOnly = "25006"

export const watched = (config: pg.PoolConfig, silenceMillis = 10_000): pg.PoolConfig => {
  class Client extends pg.Client {
    declare readonly readyForQuery: boolean

    constructor(given?: pg.ClientConfig) {
      super(given)
      // The statement in hand fails too, and that is reported.
      this.on("error", () => undefined)
      this.once("connect", () => this.#watch(this.connection.stream as Socket))
    }

    #watch(socket: Socket): void {
      const cut = (why: string) => socket.destroy(new Error(`Connection terminated, since the database ${why}`))
      const look = async () => {
        const { bytesRead } = socket
        if (!socket.writableEnded && (await isAtWork(config, silenceMillis / 2))) socket.setTimeout(silenceMillis)
        else if (socket.bytesRead === bytesRead) cut("does not answer")
      }
      socket.setTimeout(silenceMillis).on("timeout", () => {
        if (!this.readyForQuery || socket.writableEnded) void look()
      })
      this.connection.on("errorMessage", ({ code }: pg.DatabaseError) => code === readOnly && cut("takes no writes"))
    }
  }
  return { ...config, Client: Client as pg.PoolConfig["Client"] }
}
