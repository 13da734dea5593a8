import { subscribe, unsubscribe } from "node:diagnostics_channel"
import type { IncomingMessage } from "node:http"

const channel = "http.server.request.start"

/**
 * With the build's key in this header Next skips the page guard, and a published build has no secrets. This takes the
 * header out of each request to `port` before any server sees it. Returns the way to stop.
 */
export const ignorePreviewKey = (port: number): (() => void) => {
  const strip = (message: unknown) => {
    const { request } = message as { request: IncomingMessage }
    if (request.socket.localPort === port) delete request.headers["x-prerender-revalidate"]
  }
  subscribe(channel, strip)
  return () => void unsubscribe(channel, strip)
}
