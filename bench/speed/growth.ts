/** Whether a step costs the same at ten times the size. */
import { type Bench, signalboxTrial } from "./Bench.ts"
import { million } from "./million.ts"
import { grown } from "./options.ts"
import type { StoreKind } from "./Stores.ts"
import { figure, printTable, titles, verdict } from "./table.ts"
import { medians } from "./trial/measure.ts"

const allowed = 1.5

const sizes = {
  wide: "1,000 and 10,000 parallel steps",
  deep: "A chain of 90 and of 900 steps",
  rounds: "1,000 and 10,000 rounds",
  resume: "Resuming 1,000 and 10,000 recorded steps",
  million: "W2 beside no runs and 1,000,000"
}

export const reportGrowth = async (bench: Bench, kind: StoreKind): Promise<void> => {
  const names = bench.chosen([...grown, "million"])
  if (names.length === 0) return
  console.error(`Growth on ${titles[kind]}`)
  const trials = Math.min(bench.options.trials, 3)
  const results = []
  for (let trial = 0; trial < trials; trial++) {
    // The long lineage is 10,000 measures in itself, and takes longer than all the rest.
    const workloads = bench.chosen(grown).filter((name) => trial === 0 || name !== "rounds")
    if (workloads.length === 0) break
    results.push(await bench.stores.lend(kind, (empty) => bench.trial(signalboxTrial, empty, workloads)))
  }
  if (names.includes("million")) results.push(await million(bench, kind, trials))

  const figures = medians(results)
  const rows = names.map((name) => {
    const cost = (size: string) => `${figure(figures[name + size]!)} (${figure(figures[`${name}${size}Cpu`]!)})`
    const times = figures[`${name}Large`]! / figures[`${name}Small`]!
    return [sizes[name], cost("Small"), cost("Large"), times.toFixed(2), `${allowed}: ${verdict(times <= allowed)}`]
  })
  printTable(`Growth on ${titles[kind]}, in milliseconds a step (and of CPU)`, [
    ["Sizes", "Small", "Large", "Times", "Target"],
    ...rows
  ])
}
