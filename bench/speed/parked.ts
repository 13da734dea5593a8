/** W5: what 100,000 parked runs cost in memory, in idle CPU and at start-up. */
import assert from "node:assert/strict"
import { type Bench, signalboxTrial } from "./Bench.ts"
import { connect, type Store, type StoreKind } from "./Stores.ts"
import { figure, printTable, titles, verdict } from "./table.ts"
import { medians } from "./trial/measure.ts"
import { parkedRuns } from "./trial/workloads.ts"

const startUps = async (bench: Bench, empty: Store, full: Store) => {
  const startUp = (store: Store) => bench.trial("speed/signalbox/startUp.ts", store, [])
  // The first start makes the tables.
  await startUp(empty)
  const [onEmpty, onFull] = [[await startUp(empty)], [await startUp(full)]]
  while (onFull.length < bench.options.trials) {
    onEmpty.push(await startUp(empty))
    onFull.push(await startUp(full))
  }
  return [medians(onEmpty), medians(onFull)] as const
}

export const reportParked = (bench: Bench, kind: StoreKind): Promise<void> =>
  bench.stores.lend(kind, async (full) => {
    console.error(`Parking runs on ${titles[kind]}`)
    const { w5Parking, w5Heap, w5Idle } = await bench.trial(signalboxTrial, full, ["w5"])
    const parked = await connect(full, (sql) => sql.ask(`SELECT count(*) FROM "Run" WHERE "status" = 'suspended'`))
    assert.equal(parked, parkedRuns * bench.options.repeat)

    const [before, after] = await bench.stores.lend(kind, (empty) => startUps(bench, empty, full))
    const times = (key: string) => after[key]! / before[key]!
    const against = (key: string) =>
      `${figure(after[key]!)} against ${figure(before[key]!)}: ${times(key).toFixed(2)} times`
    printTable(`W5 on ${titles[kind]}: ${parked.toLocaleString("en")} runs, parked at ${figure(w5Parking!)} a second`, [
      ["Measure", "Figure", "Target"],
      ["Heap growth, MB", figure(w5Heap!), `20: ${verdict(w5Heap! < 20)}`],
      ["Idle CPU, % of a core", figure(w5Idle!), `1: ${verdict(w5Idle! < 1)}`],
      ["Start to a first result, ms", against("startUp"), `1.2: ${verdict(times("startUp") <= 1.2)}`],
      ["The same without imports, ms", against("opening"), ""]
    ])
  })
