import * as Effect from "effect/Effect"
import type * as Scope from "effect/Scope"
import { once } from "node:events"
import { createServer, type RequestListener } from "node:http"
import type { AddressInfo } from "node:net"
import type { Settings } from "./settings.ts"
import { StartError } from "./StartError.ts"

type Address = Pick<Settings, "host" | "port">

const explain = ({ host, port }: Address, error: NodeJS.ErrnoException) => {
  switch (error.code) {
    case "EADDRINUSE":
      return `Port ${port} is already in use on ${host}. Stop what is using it, or choose another with --port.`
    case "EACCES":
      return `This user may not listen on port ${port}. Choose another with --port.`
    case "EADDRNOTAVAIL":
    case "ENOTFOUND":
      return `${host} is not an address of this machine. Choose another with --host.`
    default:
      return `Cannot listen on ${host}, port ${port}: ${error.message}`
  }
}

/** Serves HTTP until the scope closes, and gives the port. Closing cuts every connection, event streams included. */
export const listen = (address: Address, listener: RequestListener): Effect.Effect<number, StartError, Scope.Scope> =>
  Effect.acquireRelease(
    Effect.tryPromise({
      try: async () => {
        // Longer than proxies keep an idle connection, so that none is reused just as it closes here.
        const server = createServer({ keepAliveTimeout: 75_000 }, listener).listen(address.port, address.host)
        await once(server, "listening")
        return server
      },
      catch: (error) => new StartError({ message: explain(address, error as NodeJS.ErrnoException) })
    }),
    (server) => Effect.sync(() => server.close().closeAllConnections())
  ).pipe(Effect.map((server) => (server.address() as AddressInfo).port))
