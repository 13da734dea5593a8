/** What a `postgres:` URL says. No message repeats the URL, which may hold a password. */
import type { PoolConfig } from "pg"
import { DatabaseError } from "../DatabaseError.ts"

export interface Address {
  readonly schema: string
  /** The server, database and schema, for messages. */
  readonly name: string
  /** Connections change hands between transactions, so they keep no settings and hear no notifications. */
  readonly isPooled: boolean
  /** The `application_name` of this process's connections, by which they are cut if it is found dead. */
  readonly session: string
  readonly config: PoolConfig
}

/** What every connection must have, whatever the server's defaults are. */
export const settingsFor = (schema: string): Record<string, string> => ({
  search_path: schema,
  synchronous_commit: "on",
  default_transaction_isolation: "read committed",
  // A frozen process must not keep its row locks.
  idle_in_transaction_session_timeout: "10s",
  // The planner overrates statements that read a JSON parameter, and would compile them.
  jit: "off"
})

const invalid = (why: string) => new DatabaseError({ code: "invalid_url", message: `The database URL ${why}.` })

const defaultConnections = 10

export const addressOf = (given: string): Address => {
  // An @ after the host is the rest of a password, and connecting would send its first part to the wrong place.
  if (!URL.canParse(given) || !/^\w+:\/\/[^/?#]*([/?][^@#]*)?$/.test(given)) {
    throw invalid("must look like postgres://USER:PASSWORD@HOST:5432/DATABASE, with # / ? and @ percent-encoded")
  }
  const url = new URL(given)
  const take = (name: string) => {
    const value = url.searchParams.get(name) ?? undefined
    url.searchParams.delete(name)
    return value
  }
  const schema = take("schema") ?? "signalbox"
  if (!/^[a-z_][a-z0-9_]{0,49}$/.test(schema)) {
    throw invalid("must name a schema of at most 50 lower-case letters, digits and underscores")
  }
  // An application's own Prisma URL usually says this, and its tables may well be called User and Session.
  if (schema === "public")
    throw invalid("names the schema public. Leave `schema` out, or give Signalbox one of its own")
  const max = Number(take("connection_limit") ?? defaultConnections)
  if (!Number.isInteger(max) || max < 2) throw invalid("must have a connection_limit of at least 2")
  const isPooled = take("pgbouncer") === "true"
  const ours = Object.entries(settingsFor(schema)).map(([name, value]) => `-c ${name}=${value.replace(" ", "\\ ")}`)
  const options = [take("options"), ...(isPooled ? [] : ours)].filter(Boolean).join(" ")
  take("application_name")
  const session = `signalbox ${crypto.randomUUID()}`
  return {
    schema,
    name: `${url.host}${url.pathname} (schema ${schema})`,
    isPooled,
    session,
    config: {
      connectionString: url.href,
      options,
      application_name: session,
      max,
      keepAlive: true,
      keepAliveInitialDelayMillis: 10_000,
      connectionTimeoutMillis: 10_000
    }
  }
}
