/** npm run bench:forEach: what an item of a loop costs in a short list and in a long one, and what a kill repeats. */
import { spawnSync } from "node:child_process"
import { readFileSync, rmSync } from "node:fs"
import { join } from "node:path"
import { parseArgs } from "node:util"
import { wholeNumber } from "../scripts/support/trial.ts"
import type { Figures, Order } from "./forEachTrial.ts"
import { Stores } from "./speed/Stores.ts"
import { figure, printTable, titles, verdict } from "./speed/table.ts"

const items = {
  step: "One step",
  threeSteps: "Three steps",
  payment: "An irreversible step",
  child: "A child run",
  sleep: "A sleep of 1 ms"
} as const

const [short, heapMb, mostGrowth, concurrency] = [1_000, 512, 1.5, 10]

const { values: flags } = parseArgs({
  options: { items: { type: "string" }, workloads: { type: "string" }, postgres: { type: "boolean" } }
})
const long = wholeNumber("items", flags.items ?? "100000")
const known = [...Object.keys(items), "kill"]
const chosen = flags.workloads?.split(",") ?? known
if (chosen.some((name) => !known.includes(name))) throw new Error(`--workloads takes some of ${known.join(",")}`)
const kind = flags.postgres ? "postgres" : "sqlite"
const stores = new Stores()

const spawn = (order: Order) => {
  const jiti = join(import.meta.dirname, "../node_modules/jiti/lib/jiti-cli.mjs")
  const script = join(import.meta.dirname, "forEachTrial.ts")
  return spawnSync(process.execPath, [`--max-old-space-size=${heapMb}`, jiti, script, JSON.stringify(order)], {
    cwd: stores.directory,
    encoding: "utf8",
    stdio: ["ignore", "pipe", "inherit"]
  })
}

const measure = (order: Order): Figures => {
  const { status, stdout } = spawn(order)
  if (status !== 0) throw new Error(`${order.workload} failed at ${order.count} items`)
  return JSON.parse(stdout.trim().split("\n").at(-1)!) as Figures
}

const check = (isMet: boolean) => {
  if (!isMet) process.exitCode = 1
  return verdict(isMet)
}

const growthOf = async (workload: keyof typeof items) => {
  const at = (count: number) => stores.lend(kind, async ({ url }) => measure({ database: url, workload, count }))
  const [few, many] = [await at(short), await at(long)]
  const [before, after] = [few.ms / short, many.ms / long]
  const figures = [
    before,
    after,
    after / before,
    many.cpu / long / (few.cpu / short),
    few.peakHeapMb,
    many.peakHeapMb
  ].map(figure)
  return [items[workload], ...figures, check(after / before <= mostGrowth)]
}

/** The second process has other code as far as the engine knows, so it rehearses the finished half first. */
const killMidway = () =>
  stores.lend(kind, async ({ url }) => {
    const ledger = join(stores.directory, "ledger")
    const order = { database: url, workload: "logged", count: long, ledger } as const
    if (spawn({ ...order, diesAt: Math.floor(long / 2) }).signal !== "SIGKILL") throw new Error("It was not killed")
    const { ms, peakHeapMb } = measure(order)
    const calls = readFileSync(ledger, "utf8").trim().split("\n")
    rmSync(ledger)
    // An item's last step begins only once its first is on record, and only a step in flight may run again.
    const seen = new Set<string>()
    let recordedRepeats = 0
    for (const call of calls) {
      if (call.startsWith("first") && seen.has(call.replace("first", "last"))) recordedRepeats++
      seen.add(call)
    }
    const repeats = calls.length - seen.size
    const isMet = seen.size === 2 * long && recordedRepeats === 0 && repeats <= concurrency
    return [...[ms / 1_000, peakHeapMb, repeats, recordedRepeats].map(figure), check(isMet)]
  })

try {
  const [few, many] = [short, long].map((count) => count.toLocaleString("en"))
  const rows = []
  for (const name of chosen) if (name !== "kill") rows.push(await growthOf(name as keyof typeof items))
  const heading = [
    "Each item",
    `ms at ${few}`,
    `ms at ${many}`,
    "Ratio",
    "Ratio of CPU",
    `MB at ${few}`,
    `MB at ${many}`,
    "Target"
  ]
  if (rows.length > 0) printTable(`Time an item and peak heap, on ${titles[kind]}`, [heading, ...rows])
  if (chosen.includes("kill")) {
    const columns = ["Seconds to finish", "Peak heap, MB", "Steps in flight, run again", "Recorded steps, run again"]
    printTable(`${many} items of two steps, killed halfway`, [[...columns, "Target"], await killMidway()])
  }
} finally {
  await stores.remove()
}
