/** The real handler over the real engine and a database of its own, for the length of one test. */
import { mkdtempSync, rmSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Layer from "effect/Layer"
import * as Scope from "effect/Scope"
import { onTestFinished } from "vitest"
import { layerHosted } from "../../engine/layer.ts"
import { EngineStatus } from "../../engine/runtime/EngineStatus.ts"
import { Lifecycle } from "../../engine/runtime/Lifecycle.ts"
import { makeNotifier } from "../../notify/Notifier.ts"
import { readNotifySettings } from "../../notify/settings.ts"
import { recipientsIn } from "../../operator/tasks/directory.ts"
import { Database } from "../../store/database/Database.ts"
import { onPostgres, scratchSchema } from "../../store/database/test-support/postgres.ts"
import { makeClient } from "../client.ts"
import { makeServer } from "../server.ts"
import { layerFlows } from "./flows.ts"

export const origin = "http://127.0.0.1:3000"
export const token = "a-token-for-tests"
export const asAdmin = { authorization: `Bearer ${token}` }

/** A request as a server would hand it over. No socket is opened. */
const request = (path, { headers, ...init } = {}) =>
  new Request(new URL(path, origin), {
    duplex: "half",
    ...init,
    headers: { host: new URL(origin).host, ...Object.fromEntries(new Headers(headers)) }
  })

export const cookieOf = (response) => ({ cookie: response.headers.getSetCookie()[0].split(";")[0] })

const newDirectory = () => {
  const directory = mkdtempSync(join(tmpdir(), "signalbox-api-"))
  onTestFinished(() => rmSync(directory, { recursive: true, force: true }))
  return directory
}

const schemas = new Map()

const databaseFor = (directory) => {
  if (!onPostgres) return `file:${join(directory, "test.db")}`
  if (!schemas.has(directory)) schemas.set(directory, scratchSchema())
  return schemas.get(directory)
}

export const serve = async ({
  directory = newDirectory(),
  url = databaseFor(directory),
  begin = true,
  flows = layerFlows,
  ...options
} = {}) => {
  const scope = Scope.makeUnsafe()
  const stop = () => Effect.runPromise(Scope.close(scope, Exit.void))
  onTestFinished(stop)

  const start = Effect.gen(function* () {
    const notifier = yield* Effect.flatMap(readNotifySettings(options.env ?? {}), makeNotifier)
    const engine = layerHosted({ database: url, workspaces: directory, outbox: notifier.outbox })
    const services = yield* Layer.build(Layer.provideMerge(flows, engine))
    const server = yield* Effect.provide(
      makeServer({ origins: [origin], adminToken: token, notifier, ...options }),
      services
    )
    const lifecycle = Context.get(services, Lifecycle)
    yield* Effect.addFinalizer(() => lifecycle.drain(0))
    if (begin) yield* lifecycle.begin(services)
    const recipientsOf = recipientsIn(Context.get(services, Database).client)
    yield* Effect.provide(notifier.send({ origin, recipientsOf }), services)
    return { server, services }
  })
  const { server, services } = await Effect.runPromise(Scope.provide(start, scope))

  const send = (path, init) => server.handler(request(path, init))
  const client = (headers) =>
    makeClient({
      baseUrl: origin,
      fetch: (url, init) =>
        send(url, { ...init, headers: { ...Object.fromEntries(new Headers(init.headers)), ...headers } })
    })
  const api = client(asAdmin)
  const link = () => Effect.runPromise(server.signInLink)

  /** Gives what `read` gives once it passes `check`, looking again after each commit. */
  const until = async (read, check) => {
    for (;;) {
      let stopWatching
      const changed = new Promise((resolve) => (stopWatching = Context.get(services, EngineStatus).watch(resolve)))
      const seen = await read()
      if (!check(seen)) await changed
      stopWatching()
      if (check(seen)) return seen
    }
  }
  const reaches = (id, status) =>
    until(
      () => api.getRun(id),
      (run) => run.status === status || run.finishedAt !== undefined
    ).then((run) => {
      if (run.status !== status) throw new Error(`The run is not ${status}: ${JSON.stringify(run)}`)
      return run
    })

  return {
    api,
    client,
    send,
    link,
    until,
    reaches,
    stop,
    services,
    directory,
    url,
    database: Context.get(services, Database).client,
    guardPage: (path, init) => server.guardPage(request(path, init)),
    post: (path, body, headers = asAdmin) => send(path, { method: "POST", body, headers }),
    /** Starts a run, and gives it once it has this status. */
    run: async (flow, payload, status, more) => reaches((await api.startRun({ flow, payload, ...more })).id, status),
    /** Opens a new one-time link, and gives the header of its session. */
    signInByLink: async () => cookieOf(await send(await link())),
    restart: (changes = {}) => stop().then(() => serve({ directory, url, flows, ...options, ...changes }))
  }
}

/** The status and body of an error reply, in one object. */
export const refusal = async (reply) => ({ status: (await reply).status, ...(await (await reply).json()) })
