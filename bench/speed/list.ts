/** How soon the run list answers over HTTP, while W2 runs flat out in the same `signalbox start`. */
import assert from "node:assert/strict"
import { join } from "node:path"
import { setTimeout as sleep } from "node:timers/promises"
import { spawnServer } from "../../lib/host/survival/test-support/processes.ts"
import type { Bench } from "./Bench.ts"
import { connect, type StoreKind } from "./Stores.ts"
import { figure, printTable, titles, verdict } from "./table.ts"
import { percentile, timed } from "./trial/measure.ts"

const requests = 200
const allowedMs = 250

export const reportList = (bench: Bench, kind: StoreKind): Promise<void> =>
  bench.stores.lend(kind, async (store) => {
    console.error(`The run list on ${titles[kind]}`)
    const flags = ["--database", store.url, ...(kind === "postgres" ? ["--workspaces", bench.stores.directory] : [])]
    const { api, child, ended } = await spawnServer([join(import.meta.dirname, "signalbox/flatOut.ts"), ...flags], {})
    const times = []
    let [from, to] = [0, 0]
    try {
      while ((await api.listRuns()).items.length === 0) await sleep(100)
      from = Date.now()
      while (times.length < requests) {
        await sleep(Math.random() * 20)
        times.push((await timed(() => api.listRuns())).ms)
      }
      to = Date.now()
    } finally {
      child.kill("SIGTERM")
      await ended
    }
    const completed = await connect(store, (sql) =>
      sql.ask(`SELECT count(*) FROM "Run" WHERE "status" = 'completed' AND "finishedAt" BETWEEN ${from} AND ${to}`)
    )
    assert(completed > 0, "The server was idle")
    const [p50, p99] = [percentile(times, 50), percentile(times, 99)]
    printTable(`The run list on ${titles[kind]}, ${requests} requests while W2 runs flat out`, [
      ["Runs/s meanwhile", "p50 ms", "p99 ms", "Target"],
      [figure((1_000 * completed) / (to - from)), figure(p50), figure(p99), `${allowedMs}: ${verdict(p99 < allowedMs)}`]
    ])
  })
