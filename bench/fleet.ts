/** How throughput grows with workers on one PostgreSQL, and what a run costs that database. */
import { once } from "node:events"
import { createServer } from "node:http"
import type { AddressInfo } from "node:net"
import { join } from "node:path"
import { setTimeout } from "node:timers/promises"
import pg from "pg"
import { spawnServer, spawnWorker } from "../lib/host/survival/test-support/processes.ts"
import { Cluster } from "../lib/store/database/test-support/Cluster.ts"
import { percentile } from "./speed/trial/measure.ts"

const places = 20
const waitMillis = 200
const runsForEachWorker = 400
const trials = 3

const service = createServer((request, response) => {
  void setTimeout(Number(request.url!.slice(1))).then(() => response.end())
}).listen(0, "127.0.0.1")
await once(service, "listening")
const urlTaking = (millis: number) => `http://127.0.0.1:${(service.address() as AddressInfo).port}/${millis}`

const cluster = await Cluster.start({ fsync: true })
const database = new pg.Client(cluster.url)
await database.connect()
const ask = async (sql: string) => Number(Object.values((await database.query<object>(sql)).rows[0]!)[0])

const flagsFor = (schema: string, bound: number) => [
  join(import.meta.dirname, "fleetFlows.ts"),
  "--database",
  `${cluster.url}?schema=${schema}`,
  "--max-active-runs",
  String(bound)
]

const stop = (processes: ReadonlyArray<Awaited<ReturnType<typeof spawnWorker>>>) =>
  Promise.all(processes.map(({ child, ended }) => (child.kill("SIGTERM"), ended)))

const allEnded = async (schema: string) => {
  const unfinished = `SELECT count(*) FROM ${schema}."Run" WHERE "status" IN ('pending', 'running')`
  for (const deadline = Date.now() + 300_000; (await ask(unfinished)) > 0; await setTimeout(100)) {
    if (Date.now() > deadline) throw new Error("The runs did not end")
  }
  if ((await ask(`SELECT count(*) FROM ${schema}."Run" WHERE "status" <> 'completed'`)) > 0)
    throw new Error("A run failed")
}

const startRuns = async (
  server: Awaited<ReturnType<typeof spawnServer>>,
  count: number,
  atOnce: number,
  url: string
) => {
  for (let started = 0; started < count; started += atOnce) {
    await Promise.all(Array.from({ length: atOnce }, () => server.api.startRun({ flow: "calls", payload: { url } })))
  }
}

/** Runs a second, through the middle half of a backlog that a console with one place has left. */
const throughput = async (workers: number, schema: string) => {
  const runs = runsForEachWorker * workers
  const server = await spawnServer(flagsFor(schema, 1), {})
  await startRuns(server, runs, 50, urlTaking(waitMillis)).finally(() => stop([server]))
  const fleet = await Promise.all(Array.from({ length: workers }, () => spawnWorker(flagsFor(schema, places), {})))
  await allEnded(schema).finally(() => stop(fleet))
  const finishedAt = (position: number) =>
    ask(`SELECT "finishedAt" FROM ${schema}."Run" ORDER BY 1 OFFSET ${position} LIMIT 1`)
  return runs / 2 / (((await finishedAt(runs * 0.75)) - (await finishedAt(runs * 0.25))) / 1000)
}

/** Every transaction that writes takes one id, so the ids count commits. Heartbeats and notifications are among them. */
const usage = async (schema: string) => ({
  commits: await ask("SELECT pg_snapshot_xmax(pg_current_snapshot())::text"),
  log: await ask("SELECT pg_current_wal_insert_lsn() - '0/0'"),
  stored: await ask(
    `SELECT sum(pg_total_relation_size(oid)) FROM pg_class WHERE relnamespace = '${schema}'::regnamespace AND relkind = 'r'`
  )
})

const cost = async (schema: string, runs: number, atOnce: number) => {
  const server = await spawnServer(flagsFor(schema, 1_000), {})
  try {
    const before = await usage(schema)
    for (let done = 0; done < runs; done += atOnce) {
      await startRuns(server, atOnce, atOnce, urlTaking(0))
      if (atOnce === 1) await allEnded(schema)
    }
    await allEnded(schema)
    const after = await usage(schema)
    const each = (name: keyof typeof after) => (after[name] - before[name]) / runs
    return `${each("commits").toFixed(1)} commits, ${(each("log") / 1000).toFixed(1)} kB of WAL, ${(each("stored") / 1000).toFixed(1)} kB stored`
  } finally {
    await stop([server])
  }
}

try {
  const rates: Record<1 | 3, Array<number>> = { 1: [], 3: [] }
  for (let trial = 0; trial < trials; trial++) {
    for (const workers of [1, 3] as const) rates[workers].push(await throughput(workers, `rate_${workers}_${trial}`))
  }
  const [one, three] = [percentile(rates[1], 50), percentile(rates[3], 50)]
  console.log(
    `Runs of three steps that wait ${waitMillis} ms each, ${places} at once on a worker, medians of ${trials}:`
  )
  console.log(
    `  one worker ${one.toFixed(1)} runs/s, three ${three.toFixed(1)} runs/s: ${(three / one).toFixed(2)} times`
  )
  console.log(`A run of three steps, started through the API:`)
  console.log(`  alone: ${await cost("cost_alone", 200, 1)}`)
  console.log(`  100 at once: ${await cost("cost_together", 5_000, 100)}`)
} finally {
  await database.end()
  await cluster.remove()
  service.close().closeAllConnections()
}
