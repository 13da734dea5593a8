import { subscribe, unsubscribe } from "node:diagnostics_channel"
import type { Socket } from "node:net"

const loopback = new Set(["127.0.0.1", "::1", "::ffff:127.0.0.1"])

// The second catches connections that were accepted before we subscribed.
const channels = ["net.server.socket", "http.server.request.start"]

/**
 * Drops each connection to `port` that did not arrive on the loopback address, whatever its server is bound to.
 * Returns the way to stop.
 */
export const confineToLoopback = (port: number): (() => void) => {
  const check = (message: unknown) => {
    const { socket } = message as { socket: Socket }
    if (socket.localPort === port && !loopback.has(socket.localAddress ?? "")) socket.destroy()
  }
  for (const channel of channels) subscribe(channel, check)
  return () => channels.forEach((channel) => unsubscribe(channel, check))
}
