/** Passes the console's requests on to the API that an app has mounted. */
import { consoleHeader } from "./link.ts"

const passedOn = ["accept", "authorization", "content-type", "origin", "sec-fetch-site", "user-agent"]
const passedBack =
  /^(cache-control|content-(type|disposition|security-policy)|location|www-authenticate|x-accel-buffering|x-content-type-options)$/

/** Cookies ignore ports, so the browser also sends those of whatever else runs on the console's machine. */
const ownCookies = (headers: Headers) =>
  (headers.get("cookie") ?? "")
    .split(/;\s*/)
    .filter((cookie) => /^(__Secure-)?signalbox-/.test(cookie))
    .join("; ")

const unavailable = (code: string, message: string) => Response.json({ code, message }, { status: 503 })

/** An event stream breaks whenever the app restarts, which is no error. A download that breaks must show as broken. */
const bodyOf = ({ body, headers }: Response) => {
  if (body === null || headers.get("content-type") !== "text/event-stream") return body
  const { readable, writable } = new TransformStream()
  // The second failure is that of a browser which has left.
  body.pipeTo(writable, { preventAbort: true }).catch(() => writable.close().catch(() => {}))
  return readable
}

/** `mount` has no slash at its end. The app makes every check of host, origin and caller. */
export const forwardTo =
  (mount: string) =>
  async (request: Request): Promise<Response> => {
    const { method, body, signal } = request
    const { pathname, search } = new URL(request.url)
    const headers = new Headers([...request.headers].filter(([name]) => passedOn.includes(name)))
    headers.set("cookie", ownCookies(request.headers))
    headers.set(consoleHeader, request.headers.get("host") ?? "")

    const init = { method, headers, body, signal, duplex: "half", redirect: "manual" as const }
    const reply = await fetch(mount + pathname + search, init).catch(() => undefined)
    if (reply === undefined) return unavailable("app_unreachable", "The app that runs Signalbox cannot be reached.")
    const back = new Headers([...reply.headers].filter(([name]) => passedBack.test(name)))
    for (const cookie of reply.headers.getSetCookie()) back.append("set-cookie", cookie)
    return new Response(bodyOf(reply), { status: reply.status, headers: back })
  }
