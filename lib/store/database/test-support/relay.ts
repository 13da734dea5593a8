/** A TCP relay in front of a PostgreSQL, which can fail as a network does. */
import { once } from "node:events"
import { type AddressInfo, connect, createServer, type Socket } from "node:net"

export const startRelay = async (database: string) => {
  const url = new URL(database)
  const port = Number(url.port)
  const sockets = new Set<Socket>()
  let isRefusing = false
  const server = createServer({ allowHalfOpen: true, noDelay: true }, (near) => {
    if (isRefusing) return void near.resetAndDestroy()
    const far = connect({ port, host: url.hostname, noDelay: true })
    for (const socket of [near, far]) {
      sockets.add(socket.on("error", () => near.destroy()).on("close", () => sockets.delete(socket)))
    }
    near.pipe(far).pipe(near)
  }).listen(0, "127.0.0.1")
  await once(server, "listening")
  url.port = String((server.address() as AddressInfo).port)

  const breakAll = () => {
    for (const socket of sockets) socket.destroy()
  }
  return {
    url: url.href,
    /** The connections that are open now carry nothing more, and neither end is told. New ones work. */
    silence: () => {
      for (const socket of sockets) socket.unpipe().resume()
    },
    /** Breaks every connection, and every new one until the function that it gives is called. */
    refuse: () => {
      isRefusing = true
      breakAll()
      return () => (isRefusing = false)
    },
    close: () => {
      server.close()
      breakAll()
    }
  }
}
