/** The host as `signalbox worker` runs it: the engine, with no API and no console. */
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import type { RequestListener } from "node:http"
import { EngineStatus } from "../engine/runtime/EngineStatus.ts"
import { lastOrigin } from "../store/access/setUp.ts"
import { Database } from "../store/database/Database.ts"
import { openEngine } from "./engine.ts"
import { listen } from "./listen.ts"
import { say } from "./monitor/logs.ts"
import { assumeProduction, ownProcess } from "./process.ts"
import { defaults, type Flags, originsOf, readSettings, type Settings } from "./settings.ts"

/** Probes have no body, and no header but this one matters. */
const serving =
  (handler: (request: Request) => Promise<Response>): RequestListener =>
  ({ url, method = "GET", headers: { authorization = "" } }, response) => {
    const answer = async () => {
      const reply = await handler(new Request(`http://worker${url}`, { method, headers: { authorization } }))
      response.writeHead(reply.status, Object.fromEntries(reply.headers)).end(await reply.text())
    }
    answer().catch(() => response.writeHead(400).end())
  }

/** Where links in notifications lead. In a fleet, the consoles know that better than a worker's guess. */
const linkOrigin = Effect.fnUntraced(function* ({ publicOrigin, notifications }: Settings) {
  if (publicOrigin !== undefined || notifications === undefined) return publicOrigin
  if (!(yield* Database).server) return (yield* lastOrigin) ?? `http://${defaults.host}:${defaults.port}`
  yield* Effect.logInfo("This worker has no --public-url for links, so it leaves notifications for others to send.")
  return undefined
})

const startWorker = Effect.fnUntraced(function* (settings: Settings) {
  const { services, probes, begin } = yield* openEngine(settings)
  const port = settings.hasPort ? yield* listen(settings, serving(probes)) : undefined
  yield* begin(yield* Effect.provideContext(linkOrigin(settings), services))

  const { length } = Context.get(services, EngineStatus).flows()
  const address = port && originsOf({ host: settings.host, publicOrigin: undefined }, port)[0]
  const serves = address ? `, and serves probes at ${address}` : ""
  yield* say(`Signalbox worker is running with ${length} ${length === 1 ? "flow" : "flows"}${serves}`)
})

/** Takes over the process, and drives the runs of `flowsFile` until a signal. */
export const work = (flowsFile: string, flags: Flags): Promise<void> => {
  assumeProduction()
  return ownProcess(flags, Effect.flatMap(readSettings(flowsFile, flags, process.env), startWorker))
}
