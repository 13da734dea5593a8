/** The host as `signalbox console` runs it: the console's pages, in front of an engine that is inside an app. */
import * as Effect from "effect/Effect"
import * as HttpServerResponse from "effect/http/HttpServerResponse"
import { makePageGuard } from "../../api/http/gate.ts"
import { explain } from "../../api/http/problem.ts"
import { asBaseUrl } from "../baseUrl.ts"
import { complain, say } from "../monitor/logs.ts"
import { mount } from "../mount.ts"
import { assumeProduction, ownProcess } from "../process.ts"
import { type Flags, originsOf, readPlace } from "../settings.ts"
import { front } from "../standalone.ts"
import { StartError } from "../StartError.ts"
import { forwardTo } from "./forward.ts"
import { ownKey } from "./key.ts"
import { unknownConsole, withConsolePort } from "./link.ts"

type Forward = ReturnType<typeof forwardTo>

const example = "such as http://localhost:3000/api/signalbox"

/** An app that is down may be on its way up. One that answers wrongly will not mend by itself. */
const checkApp = Effect.fnUntraced(function* (forward: Forward, url: string, origin: string) {
  const init = { headers: { host: new URL(origin).host }, signal: AbortSignal.timeout(30_000) }
  const reply = yield* Effect.promise(() => forward(new Request(`${origin}/api/auth/options`, init)))
  const body: { code?: string } | undefined = yield* Effect.promise(() => reply.json().catch(() => undefined))
  if (reply.ok && body) return
  if (reply.status >= 500)
    return yield* complain(`Signalbox does not answer at ${url} yet. The console will once it does.`)
  if (body?.code === unknownConsole.code) return yield* new StartError({ message: unknownConsole.message })
  const message =
    body?.code === "foreign_host"
      ? `The app does not expect its console at ${origin}. Start the app with SIGNALBOX_PUBLIC_URL=${origin}.`
      : `${url} is not a Signalbox route: it answered with status ${reply.status}. Give the route's address, ${example}, and let it through any sign-in that guards the whole app.`
  return yield* new StartError({ message })
})

const startConsole = Effect.fnUntraced(function* (given: string, flags: Flags) {
  const url = asBaseUrl(given)
  if (url === undefined) {
    return yield* new StartError({ message: `URL must be the address of the app's Signalbox route, ${example}.` })
  }
  const place = yield* readPlace(withConsolePort(flags, process.env), process.env)
  const { port, prepare } = yield* front(place)
  const origins = originsOf(place, port)
  const forward = forwardTo(url, yield* ownKey(process.env))
  yield* checkApp(forward, url, origins[0]!)

  // A page holds no data, so while the app is down it is let through, and says so.
  const guard = makePageGuard(origins, ({ headers }) =>
    Effect.promise(async () => {
      const reply = await forward(new Request(`${origins[0]}/api/v1/me`, { headers }))
      await reply.body?.cancel()
      return reply.status !== 401
    })
  )
  const guardPage = (request: Request) =>
    guard(request).pipe(
      Effect.catchCause(explain),
      Effect.map((reply) => reply && HttpServerResponse.toWeb(reply)),
      Effect.runPromise
    )
  mount({ handler: forward, guardPage })
  const letIn = yield* prepare
  letIn()

  yield* say(`The console is running at ${origins[0]}, for ${url}`)
  yield* say(`If nobody can sign in yet, run "signalbox admin-link" on the app's database.`)
})

/** Takes over the process, and serves the console until a signal. */
export const serveConsole = (url: string, flags: Flags): Promise<void> => {
  assumeProduction()
  return ownProcess(flags, startConsole(url, flags))
}
