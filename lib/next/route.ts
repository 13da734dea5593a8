/** The API under a catch-all route of the app. */
import { AsyncLocalStorage } from "node:async_hooks"
import { foreignOrigin, isFromAnotherOrigin } from "../api/http/origins.ts"
import { asSupplied } from "../auth/supplied.ts"
import { consoleHeader, keyHeader, unknownConsole } from "../host/console/link.ts"
import { basePath } from "./basePath.ts"
import type { EmbedOptions } from "./embed.ts"
import type { Host } from "./host.ts"

/** Splits the path where the catch-all begins. Its own segments are decoded, so they are only counted. */
const locate = (request: Request, params: unknown) => {
  const caught = Object.values(params ?? {}).find(Array.isArray)
  if (caught === undefined) {
    throw new Error("Signalbox's handler belongs in a catch-all route, such as app/api/signalbox/[...path]/route.ts.")
  }
  const url = new URL(request.url)
  const segments = url.pathname.replace(/\/$/, "").split("/")
  url.pathname = segments.splice(-caught.length).join("/")
  return { url, prefix: segments.join("/") }
}

/** Only the app knows its hosts, so a page is its own if it is from the host that the request was sent to. */
const isForeign = (request: Request) => {
  const { headers } = request
  const hosts = [headers.get("host"), headers.get("x-forwarded-host")?.split(",")[0]?.trim()]
  return isFromAnotherOrigin(
    request,
    (origin) =>
      headers.get("sec-fetch-site") === "same-origin" || (URL.canParse(origin) && hosts.includes(new URL(origin).host))
  )
}

/** A session helper often turns a stranger away with `redirect()`, `unauthorized()` or the like, which throw. */
const nobodyIfTurnedAway = (error: unknown) => {
  if (/^NEXT_(REDIRECT|HTTP_ERROR_FALLBACK);/.test((error as { digest?: string } | null)?.digest ?? ""))
    return undefined
  throw error
}

export const serveRoute = async (
  host: Host,
  request: Request,
  params: unknown,
  identify: EmbedOptions["identify"]
): Promise<Response> => {
  const { url, prefix } = locate(request, params)
  const consoleHost = request.headers.get(consoleHeader)
  if (consoleHost !== null) {
    const isKnown = await host.isConsoleKey(request.headers.get(keyHeader) ?? "")
    return isKnown ? host.serve(request, { url, consoleHost }) : Response.json(unknownConsole, { status: 403 })
  }
  if (isForeign(request)) return Response.json(foreignOrigin, { status: 403 })

  // Bound to the request, so that it can use `cookies()` and `headers()`.
  const supplier = AsyncLocalStorage.bind(async () => {
    const caller = await (async () => identify?.(request))().catch(nobodyIfTurnedAway)
    return caller ? asSupplied(caller) : undefined
  })
  const response = await host.serve(request, { url, supplier })
  if (url.pathname !== "/api/openapi.json" || !response.ok) return response
  const document = { ...((await response.json()) as object), servers: [{ url: basePath() + prefix || "/" }] }
  return Response.json(document, { headers: { "cache-control": "no-store" } })
}
