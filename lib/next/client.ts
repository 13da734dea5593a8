/** The client of server actions: the typed client, with the engine in this process for its network. */
import { type Client, eventsPath } from "../api/client.ts"
import { clientOver } from "../api/client/make.ts"
import { makeTransport } from "../api/client/transport.ts"
import type { Problem } from "../api/definition/index.ts"
import { asSupplied, type Caller } from "../auth/supplied.ts"
import { leavePrerender } from "./prerender.ts"
import { runningHost, whyNotRunning } from "./running.ts"

const baseUrl = "http://signalbox.invalid"

const shuttingDown = { code: "shutting_down", message: "This server is stopping. The run will go on in the next." }

/** Not 503, which the client would outwait for ever: no engine will come to this process. */
const refuse = (problem: Problem) => Response.json(problem, { status: 409 })

export const clientAs = (caller: Caller): Client => {
  const principal = asSupplied(caller)
  let waitsInVain = false

  const send: typeof fetch = async (input, init) => {
    const host = await runningHost()
    if (!host) return refuse(whyNotRunning())
    const request = new Request(input, init)
    // Next does not exit while a request waits for a run.
    waitsInVain ||= host.isDrained() && request.url === baseUrl + eventsPath
    if (waitsInVain && request.method === "GET") return refuse(shuttingDown)
    return host.serve(request, { supplier: async () => principal })
  }
  const transport = makeTransport({ baseUrl, fetch: send })
  return clientOver({
    ...transport,
    // Before Effect runs, since it reads the clock, which fails a prerender.
    call: (request, signal) => leavePrerender().then(() => transport.call(request, signal)),
    openEvents: (signal) => leavePrerender().then(() => transport.openEvents(signal))
  })
}
