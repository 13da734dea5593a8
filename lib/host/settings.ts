/** What a host is told by its flags and its environment. */
import * as Effect from "effect/Effect"
import { isIP, isIPv6 } from "node:net"
import { type OidcSettings, readOidcSettings } from "../auth/oidcSettings.ts"
import { type NotifySettings, readNotifySettings } from "../notify/settings.ts"
import { readTraceSettings, type TraceSettings } from "./monitor/settings.ts"
import { StartError } from "./StartError.ts"

export interface Settings {
  readonly flowsFile: string
  /** 0 asks for any free port. */
  readonly port: number
  /** Whether `port` was given. A worker opens no other. */
  readonly hasPort: boolean
  readonly host: string
  readonly database: string
  readonly publicOrigin: string | undefined
  readonly maxActiveRuns: number | undefined
  readonly workspaces: string | undefined
  /** How long an ended run is kept, if not for ever. */
  readonly retentionMillis: number | undefined
  readonly adminToken: string | undefined
  readonly metricsToken: string | undefined
  readonly traces: TraceSettings | undefined
  readonly oidc: OidcSettings | undefined
  readonly notifications: NotifySettings | undefined
}

export const defaults = { port: "3000", host: "127.0.0.1", database: "file:.signalbox/signalbox.db" } as const

/** The environment variable behind each flag. */
export const variables = {
  port: "SIGNALBOX_PORT",
  host: "SIGNALBOX_HOST",
  database: "SIGNALBOX_DATABASE_URL",
  "public-url": "SIGNALBOX_PUBLIC_URL",
  "max-active-runs": "SIGNALBOX_MAX_ACTIVE_RUNS",
  workspaces: "SIGNALBOX_WORKSPACES",
  retention: "SIGNALBOX_RETENTION",
  "log-format": "SIGNALBOX_LOG_FORMAT"
} as const

export type Flags = { readonly [Name in keyof typeof variables]?: string | undefined }

const hostInUrl = (host: string) => (isIPv6(host) ? `[${host}]` : host)

const isPort = (text: string) => /^\d{1,5}$/.test(text) && Number(text) <= 65_535

const isHost = (text: string) =>
  (isIP(text) !== 0 || /^[\w.-]+$/.test(text)) && URL.canParse(`http://${hostInUrl(text)}`)

const isOrigin = (text: string) =>
  /^https?:\/\//i.test(text) && URL.canParse(text) && new URL(text).href === `${new URL(text).origin}/`

type Environment = Readonly<Record<string, string | undefined>>

/** A flag wins over its variable, and an empty variable counts as unset. */
export const textOf = (name: keyof Flags, flags: Flags, env: Environment): string | undefined =>
  flags[name] ?? (env[variables[name]] || undefined)

const readerOf =
  (flags: Flags, env: Environment) =>
  (
    name: keyof Flags,
    fits: (text: string) => boolean,
    wanted: string
  ): Effect.Effect<string | undefined, StartError> => {
    const text = textOf(name, flags, env)
    if (text === undefined || fits(text)) return Effect.succeed(text)
    const source = flags[name] === undefined ? variables[name] : `--${name}`
    return Effect.fail(new StartError({ message: `${source} must be ${wanted}, not ${JSON.stringify(text)}.` }))
  }

const readToken = (variable: string, env: Environment): Effect.Effect<string | undefined, StartError> => {
  const token = env[variable] || undefined
  if (token === undefined || /^[!-~]+$/.test(token)) return Effect.succeed(token)
  const message = `${variable} must be printable ASCII with no spaces or line breaks, or no header can carry it.`
  return Effect.fail(new StartError({ message }))
}

/** Where the server and its database are. */
export const readPlace = Effect.fnUntraced(function* (flags: Flags, env: Environment) {
  const read = readerOf(flags, env)
  const port = yield* read("port", isPort, "a whole number from 0 to 65535")
  const host = yield* read("host", isHost, "an address or a host name, such as 127.0.0.1 or ::1")
  const database = yield* read("database", (text) => text !== "", `a URL such as ${defaults.database}`)
  const publicUrl = yield* read("public-url", isOrigin, "a URL with no path, such as https://signalbox.example.com")

  return {
    port: Number(port ?? defaults.port),
    hasPort: port !== undefined,
    host: host ?? defaults.host,
    database: database ?? defaults.database,
    hasDatabase: database !== undefined,
    publicOrigin: publicUrl && new URL(publicUrl).origin
  }
})

export const readSettings = Effect.fnUntraced(function* (
  flowsFile: string,
  flags: Flags,
  env: Environment
): Effect.fn.Return<Settings, StartError> {
  const place = yield* readPlace(flags, env)
  const read = readerOf(flags, env)
  const maxActiveRuns = yield* read("max-active-runs", (text) => /^[1-9]\d{0,8}$/.test(text), "a whole number above 0")
  const workspaces = yield* read("workspaces", (text) => text !== "", "a directory")
  if (workspaces !== undefined && place.database.startsWith("file:")) {
    return yield* new StartError({
      message: "--workspaces (SIGNALBOX_WORKSPACES) is for PostgreSQL. A SQLite database keeps them beside its file."
    })
  }
  const retention = yield* read(
    "retention",
    (text) => /^[1-9]\d{0,4}[dh]$/.test(text),
    "days or hours, such as 90d or 12h"
  )
  yield* read("log-format", (text) => text === "text" || text === "json", "text or json")
  const adminToken = yield* readToken("SIGNALBOX_ADMIN_TOKEN", env)
  const metricsToken = yield* readToken("SIGNALBOX_METRICS_TOKEN", env)
  if (metricsToken !== undefined && metricsToken === adminToken) {
    return yield* new StartError({
      message: "SIGNALBOX_METRICS_TOKEN must differ from SIGNALBOX_ADMIN_TOKEN, or every scraper would be an admin."
    })
  }

  return {
    flowsFile,
    ...place,
    maxActiveRuns: maxActiveRuns === undefined ? undefined : Number(maxActiveRuns),
    workspaces,
    retentionMillis:
      retention === undefined ? undefined : parseInt(retention) * (retention.endsWith("d") ? 24 : 1) * 3_600_000,
    adminToken,
    metricsToken,
    traces: yield* readTraceSettings(env),
    oidc: yield* Effect.mapError(readOidcSettings(env), (message) => new StartError({ message })),
    notifications: yield* Effect.mapError(readNotifySettings(env), ({ message }) => new StartError({ message }))
  }
})

/** The origins that the host answers for once it listens on `port`. Links use the first. */
export const originsOf = (settings: Pick<Settings, "host" | "publicOrigin">, port: number): Array<string> => {
  const local = [settings.host, "127.0.0.1", "localhost", "::1"]
    .map((host) => new URL(`http://${hostInUrl(host)}:${port}`))
    .filter((url) => url.hostname !== "0.0.0.0" && url.hostname !== "[::]")
    .map((url) => url.origin)
  return [...new Set(settings.publicOrigin ? [settings.publicOrigin, ...local] : local)]
}
