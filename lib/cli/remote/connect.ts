/** Finds the server, and the token to show it. */
import { type Client, makeClient } from "../../api/client.ts"
import { misuse, Stop } from "./exit.ts"
import { findLocalServer } from "./localServer.ts"

export interface Address {
  readonly url: string | undefined
  readonly database: string | undefined
}

export interface Connection {
  readonly client: Client
  /** Where the console is, once the server has replied. An app that mounts the API under a path has none there. */
  readonly consoleOrigin: () => string | undefined
}

const replySeconds = 60

/** Codes that mean that no request left. After any other, a command may have been carried out. */
const neverSent = /ECONNREFUSED|ENOTFOUND|EAI_AGAIN|EHOSTUNREACH|ENETUNREACH|CONNECT_TIMEOUT|CERT|SSL|bad port/

const rootOf = (error: Error): NodeJS.ErrnoException => (error.cause instanceof Error ? rootOf(error.cause) : error)

const send = async (url: URL, init: RequestInit = {}): Promise<Response> => {
  const patience = new AbortController()
  const timer = setTimeout(() => patience.abort(new Error(`no reply in ${replySeconds} seconds`)), replySeconds * 1000)
  const signal = AbortSignal.any([patience.signal, ...(init.signal ? [init.signal] : [])])
  // A redirect would turn a POST into a GET.
  const response = await fetch(url, { ...init, signal, redirect: "manual" })
    .catch((error: Error) => {
      const { code = "", message } = rootOf(error)
      const isInDoubt = init.method === "POST" && !neverSent.test(`${code} ${message}`)
      const doubt = isInDoubt ? " The command may have been carried out all the same." : ""
      throw new Stop(
        "unreachable",
        "unreachable",
        `${url.origin} cannot be reached: ${message.trim() || code}.${doubt}`
      )
    })
    .finally(() => clearTimeout(timer))
  const location = response.status < 400 && response.headers.get("location")
  if (!location) return response
  throw new Stop("unreachable", "redirected", `${url.origin} redirects to ${location}. Give the server's own address.`)
}

const checkUrl = (text: string, source: string) => {
  const url = URL.canParse(text) ? new URL(text) : undefined
  // The text is not repeated, since it may hold a password.
  if (!url || !/^https?:$/.test(url.protocol) || url.href !== url.origin + url.pathname) {
    throw misuse(`${source} must be a plain address, such as https://signalbox.example.com.`)
  }
  return url.href.replace(/\/$/, "")
}

const urlOf = (input: Parameters<typeof fetch>[0]) => new URL(input instanceof Request ? input.url : input)

export const connect = ({ url, database }: Address, env: NodeJS.ProcessEnv): Connection => {
  if (url !== undefined && database !== undefined) throw misuse("Give --url or --database, not both.")
  const token = env.SIGNALBOX_TOKEN?.trim() || undefined
  if (token !== undefined && !/^[!-~]+$/.test(token)) {
    throw misuse("SIGNALBOX_TOKEN must be printable ASCII with no spaces or line breaks.")
  }

  const given = url ?? (database === undefined ? env.SIGNALBOX_URL || undefined : undefined)
  if (given !== undefined) {
    const baseUrl = checkUrl(given, url === undefined ? "SIGNALBOX_URL" : "--url")
    const client = makeClient({ baseUrl, token, fetch: (input, init) => send(urlOf(input), init) })
    return { client, consoleOrigin: () => (new URL(baseUrl).origin === baseUrl ? baseUrl : undefined) }
  }

  let lastOrigin: string | undefined
  const client = makeClient({
    baseUrl: "http://local.invalid",
    // Found anew for each request, because a server that restarts has another token, and perhaps another port.
    fetch: async (input, init) => {
      const server = await findLocalServer(database, env)
      lastOrigin = server.origin
      const { pathname, search } = urlOf(input)
      const headers = new Headers(init?.headers)
      headers.set("authorization", `Bearer ${token ?? server.token}`)
      return send(new URL(server.origin + pathname + search), { ...init, headers })
    }
  })
  return { client, consoleOrigin: () => lastOrigin }
}
