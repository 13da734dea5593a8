/**
 * npm run bench:console -- [RUNS] [--keep DIRECTORY | --postgres]: what the console's requests cost at 1,000,000 runs,
 * against their cost at 10,000. `--keep` seeds its SQLite files once, and `--postgres` starts a throw-away server.
 */
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as Schema from "effect/Schema"
import { existsSync, mkdirSync, mkdtempSync, rmSync, statSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { parseArgs } from "node:util"
import { type Client, makeClient, type RunQuery } from "../lib/api/client.ts"
import { makeServer } from "../lib/api/server.ts"
import { analyse, seed } from "../lib/api/test-support/seed.ts"
import { layerHosted } from "../lib/engine/layer.ts"
import { Lifecycle } from "../lib/engine/runtime/Lifecycle.ts"
import { Action, Interpreter } from "../lib/flow/index.ts"
import { Database } from "../lib/store/database/Database.ts"
import { Cluster } from "../lib/store/database/test-support/Cluster.ts"
import { wideFlow } from "./wide.ts"

const few = 10_000
const { values, positionals } = parseArgs({
  options: { keep: { type: "string" }, postgres: { type: "boolean" } },
  allowPositionals: true
})
const many = Number(positionals[0] ?? 1_000_000)
const repeats = 21
const bound = 3
const kept = values.keep
const day = 86_400_000

const directory = kept ?? mkdtempSync(join(tmpdir(), "signalbox-bench-"))
if (kept) mkdirSync(kept, { recursive: true })
else process.on("exit", () => rmSync(directory, { recursive: true }))
const now = Math.floor(statSync(directory).birthtimeMs) || Date.now()

const Echo = Action.make("echo", { payload: { index: Schema.Int }, success: Schema.Int })
const Wide = wideFlow((index) => Echo.call({ index }))
const flows = Layer.merge(
  Echo.toLayer(({ index }) => Effect.succeed(index)),
  Interpreter.layer(Wide)
)

/** The whole server but its socket. It takes up no stored run until it is told to. */
const serve = Effect.fnUntraced(function* (runs: number, cluster: Cluster | undefined) {
  const file = join(directory, `${runs}.db`)
  if (runs === 0) yield* Effect.addFinalizer(() => Effect.sync(() => rmSync(file, { force: true })))
  const isNew = cluster !== undefined || !existsSync(file)
  const database = cluster ? `${cluster.url}?schema=runs_${runs}` : `file:${file}`
  const services = yield* Layer.build(Layer.provideMerge(flows, layerHosted({ database, workspaces: directory })))
  const [baseUrl, token] = ["http://127.0.0.1", crypto.randomUUID()]
  if (runs > 0 && isNew) {
    console.error(`Seeding and indexing ${runs.toLocaleString("en")} runs...`)
    yield* Effect.promise(() => seed(Context.get(services, Database).client, runs, now))
  }
  const { handler } = yield* Effect.provide(makeServer({ origins: [baseUrl], adminToken: token }), services)
  const send: typeof fetch = (url, init) =>
    handler(new Request(url, { ...init, headers: [...new Headers(init?.headers), ["host", "127.0.0.1"]] }))
  const connect = () => makeClient({ baseUrl, token, fetch: send })
  // The overview waits for the index to catch up.
  yield* Effect.promise(() => connect().getOverview())
  yield* Effect.promise(() => analyse(Context.get(services, Database).client))
  return { api: connect(), connect, begin: Context.get(services, Lifecycle).begin(services) }
})

const filters: Record<string, RunQuery> = {
  "no filter": {},
  "oldest first": { sort: "oldest" },
  "last updated": { sort: "updated" },
  "status, common": { status: "completed" },
  "status, several": { status: ["failed", "quarantined"] },
  "status, absent": { status: "running" },
  "status, last updated": { status: "suspended", sort: "updated" },
  "flow, common": { flow: "refund" },
  "flow, rare": { flow: "migration" },
  "flow, rare, last updated": { flow: "migration", sort: "updated" },
  "flow and status": { flow: "invoice", status: "failed" },
  "flow and status, never together": { flow: "archive", status: "failed" },
  "wait reason": { waitReason: "approval" },
  "wait reason, absent": { waitReason: "evidence" },
  "quarantine cause": { cause: "plan_changed" },
  "unknown outcome": { unknown: true },
  "overdue question": { overdue: true },
  "fault, rare": { fault: "Corrupt" },
  "failure group": { status: "failed", flow: "refund", fault: "Declined", endedFrom: now - 20 * day },
  "time, a day three weeks ago": { from: now - 21 * day, to: now - 20 * day },
  "time, the last day, oldest first": { from: now - day, sort: "oldest" },
  "time, absent": { to: now - 60 * day },
  "search, a key": { q: "order-1004242" },
  "search, part of an id": { q: ((5_000 * 2654435761) % 2 ** 32).toString(16) },
  "search, rare": { q: "zeppelin" },
  "search, common": { q: "example.com" },
  "search, two common words": { q: "grace damaged" },
  "search, absent": { q: "xylophone" },
  "search, absent key": { q: "order-9876543" },
  "search, two letters, absent": { q: "zq" },
  "search, rare, and common status": { q: "zeppelin", status: "completed" },
  "search, common, and status": { q: "damaged", status: "failed" },
  "search, common, and rare flow": { q: "example.com", flow: "migration" },
  "search, common, last updated": { q: "damaged", sort: "updated" },
  "apart: wait reason, unknown": { waitReason: "approval", unknown: true },
  "apart: wait reason, cause": { waitReason: "timer", cause: "plan_changed" },
  "apart: flow, wait reason": { flow: "archive", waitReason: "approval" },
  "apart: flow, fault": { flow: "archive", fault: "Declined" },
  "apart: flow, word": { flow: "archive", q: "damaged" },
  "apart: flow, word, last updated": { flow: "archive", q: "damaged", sort: "updated" },
  "apart: two words": { q: "damaged twice" },
  "apart: the parts of one word": { q: "arrivered" }
}

type Call = () => Promise<unknown>

/** CPU time where the database works in this process, and else time on the clock. */
const spent = () => {
  const { user, system } = process.cpuUsage()
  return values.postgres ? performance.now() : (user + system) / 1_000
}

/** The least time of each, since whatever else the machine does can only add to it. */
const compare = async (name: string, ...calls: [small: Call, large: Call]) => {
  const times = calls.map((): Array<number> => [])
  const deadline = performance.now() + 10_000
  for (let repeat = 0; repeat < repeats && (repeat < 3 || performance.now() < deadline); repeat++) {
    for (const [side, call] of calls.entries()) {
      const start = spent()
      await call()
      times[side]!.push(spent() - start)
    }
  }
  const [small, large] = times.map((all) => Math.min(...all)) as [number, number]
  const figures = [small, large, large / small].map((figure) => figure.toFixed(1).padStart(10))
  console.log(name.padEnd(36) + figures.join(""))
  return large / small
}

const heading = (...titles: [string, string, string]) =>
  console.log(`\n${titles[0].padEnd(36)}${[...titles.slice(1), "ratio"].map((title) => title.padStart(10)).join("")}`)

const compareLists = async (small: Client, large: Client) => {
  const both = (name: string, call: (api: Client) => Promise<unknown>) =>
    compare(
      name,
      () => call(small),
      () => call(large)
    )
  heading("First page, ms, by runs", few.toLocaleString("en"), many.toLocaleString("en"))
  const ratios = []
  const cutShort = []
  for (const [name, query] of Object.entries(filters)) {
    const first = (api: Client) => api.listRuns({ ...query, quick: true })
    ratios.push(await both(name, first))
    const { items, nextCursor } = await first(large)
    if (items.length < 50 && nextCursor !== null) cutShort.push(name)
  }
  for (const window of ["1h", "24h", "7d", "30d"] as const) {
    ratios.push(await both(`overview, ${window}`, (api) => api.getOverview(window)))
  }
  const over = ratios.filter((ratio) => ratio > bound).length
  console.log(
    `The worst ratio is ${Math.max(...ratios).toFixed(1)}, and ${over} of ${ratios.length} are over ${bound}.`
  )
  heading("Those cut short, searched in full", few.toLocaleString("en"), many.toLocaleString("en"))
  for (const name of cutShort) await both(name, (api) => api.listRuns(filters[name]))
}

/** The requests alone. Opening a page costs these and the browser's own work. */
const compareRuns = async (api: Client, connect: () => Client) => {
  for (const nodes of [100, 10_000]) {
    await api.startRun({ flow: "wide", payload: { nodes }, id: `${nodes}` })
    while ((await api.poll(`${nodes}`)).answer === "None") await new Promise((resolve) => setTimeout(resolve, 100))
  }
  const both = (name: string, call: (id: string) => Promise<unknown>) =>
    compare(
      name,
      () => call("100"),
      () => call("10000")
    )
  heading("One run's requests, ms, by nodes", "100", "10,000")
  await both("run", (id) => api.getRunBrief(id))
  await both("graph, with its plan", (id) => connect().loadGraph(id))
  await both("node", (id) => api.getNode(id, { node: "root" }))
  await both("history", (id) => api.getHistory(id))
  await both("timeline", (id) => api.getTimeline(id))
}

await Effect.runPromise(
  Effect.scoped(
    Effect.gen(function* () {
      const cluster = values.postgres
        ? yield* Effect.acquireRelease(
            Effect.promise(() => Cluster.start()),
            (own) => Effect.promise(() => own.remove())
          )
        : undefined
      const [small, large, empty] = [yield* serve(few, cluster), yield* serve(many, cluster), yield* serve(0, cluster)]
      yield* Effect.promise(() => compareLists(small.api, large.api))
      yield* empty.begin
      yield* Effect.promise(() => compareRuns(empty.api, empty.connect))
    })
  )
)
