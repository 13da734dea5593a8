/** Passes the console's requests on to the API that an app has mounted. */
import { bodyLimit } from "../../api/http/body.ts"
import { consoleHeader, keyHeader } from "./link.ts"

const passedOn = ["accept", "authorization", "content-type", "origin", "sec-fetch-site", "user-agent"]
const passedBack =
  /^(cache-control|content-(type|disposition|security-policy)|location|www-authenticate|x-accel-buffering|x-content-type-options)$/

/** Cookies ignore ports, so those of an app on the console's machine could be read or replaced through it. */
const isOwnCookie = (cookie: string) => /^(__Secure-)?signalbox-/.test(cookie)

const unavailable = (code: string, message: string) => Response.json({ code, message }, { status: 503 })

/** An event stream breaks whenever the app restarts, which is no error. A download that breaks must show as broken. */
const bodyOf = ({ body, headers }: Response) => {
  if (body === null || headers.get("content-type") !== "text/event-stream") return body
  const { readable, writable } = new TransformStream()
  // The second failure is that of a browser which has left.
  body.pipeTo(writable, { preventAbort: true }).catch(() => writable.close().catch(() => {}))
  return readable
}

/** An app with `trailingSlash` redirects to the same path with a slash, so a body may have to be sent twice. */
const send = async (url: string, request: Request, headers: Headers) => {
  const { method, signal } = request
  const fitsInMemory =
    request.body !== null && Number(request.headers.get("content-length") ?? Infinity) <= bodyLimit.bytes
  const body = fitsInMemory ? await request.blob() : request.body
  const init = { method, headers, body, signal, duplex: "half", redirect: "manual" as const }
  const reply = await fetch(url, init)
  const slashed = new URL(url)
  slashed.pathname += "/"
  if (reply.status !== 308 || new URL(reply.headers.get("location") ?? "", url).pathname !== slashed.pathname)
    return reply
  await reply.body?.cancel()
  return fetch(slashed, init)
}

/** `mount` has no slash at its end. The app makes every check of host, origin and caller. */
export const forwardTo =
  (mount: string, key: string) =>
  async (request: Request): Promise<Response> => {
    const { pathname, search } = new URL(request.url)
    const headers = new Headers([...request.headers].filter(([name]) => passedOn.includes(name)))
    headers.set("cookie", (request.headers.get("cookie") ?? "").split(/;\s*/).filter(isOwnCookie).join("; "))
    headers.set(consoleHeader, request.headers.get("host") ?? "")
    headers.set(keyHeader, key)

    const reply = await send(mount + pathname + search, request, headers).catch(() => undefined)
    if (reply === undefined) return unavailable("app_unreachable", "The app that runs Signalbox cannot be reached.")
    const back = new Headers([...reply.headers].filter(([name]) => passedBack.test(name)))
    for (const cookie of reply.headers.getSetCookie().filter(isOwnCookie)) back.append("set-cookie", cookie)
    return new Response(bodyOf(reply), { status: reply.status, headers: back })
  }
