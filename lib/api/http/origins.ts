/** Keeps out requests that another site makes a browser send, by a form, a script or a rebound DNS name. */
import * as Effect from "effect/Effect"
import { Rejection } from "./problem.ts"

const refuse = (code: string, message: string) => Effect.fail(new Rejection({ kind: "forbidden", code, message }))

export const changesState = ({ method }: Request): boolean => method !== "GET" && method !== "HEAD"

export const foreignOrigin = {
  code: "foreign_origin",
  message: "This server takes no requests from pages of another origin."
}

export const isFromAnotherOrigin = (request: Request, isOurs: (origin: string) => boolean): boolean => {
  const origin = request.headers.get("origin")
  const site = request.headers.get("sec-fetch-site")
  // Another port of the same host is the same site, and gets our cookie sent for it.
  const crossSite = changesState(request) && (site === "cross-site" || site === "same-site")
  return crossSite || (origin !== null && !isOurs(origin))
}

export const makeOriginChecks = (origins: ReadonlyArray<string>) => {
  const urls = origins.map((origin) => new URL(origin))
  const ours = new Set(urls.map((url) => url.origin))
  const spellings = ({ host, port, protocol }: URL) =>
    port === "" ? [host, `${host}:${protocol === "https:" ? 443 : 80}`] : [host]

  return {
    /** Gives the origin that the request is for. Frameworks rewrite `request.url`, so only `Host` can say. */
    checkHost: ({ headers }: Request): Effect.Effect<string, Rejection> => {
      const host = headers.get("host")?.toLowerCase() ?? ""
      const served = urls.find((url) => spellings(url).includes(host))
      return served === undefined
        ? refuse("foreign_host", `This server is not set up to answer for the host ${JSON.stringify(host)}.`)
        : Effect.succeed(served.origin)
    },

    checkOrigin: (request: Request): Effect.Effect<void, Rejection> =>
      isFromAnotherOrigin(request, (origin) => ours.has(origin))
        ? refuse(foreignOrigin.code, foreignOrigin.message)
        : Effect.void
  }
}
