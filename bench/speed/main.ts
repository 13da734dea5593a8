/** npm run bench: Signalbox beside its peers, and by itself at ten times the size. Tables go to stdout. */
import { arch, availableParallelism, loadavg, platform, totalmem } from "node:os"
import { buildConsole } from "../../scripts/support/steps.js"
import { Bench } from "./Bench.ts"
import { compare } from "./compare.ts"
import { reportGrowth } from "./growth.ts"
import { reportList } from "./list.ts"
import { compared, readOptions } from "./options.ts"
import { reportParked } from "./parked.ts"
import { printStandings } from "./standings.ts"

const options = readOptions()
const alone = options.engines.includes("signalbox") ? options.databases : []
if (alone.length > 0 && options.workloads.includes("list")) buildConsole()

const bench = new Bench(options)
// Ctrl-C reaches the trials and the servers too, and this process stays to remove their files.
process.on("SIGINT", () => void bench.stores.remove().finally(() => process.exit(130)))

const machine = `${availableParallelism()} ${arch()} cores, ${Math.round(totalmem() / 2 ** 30)} GiB, ${platform()}`
console.log(`Node ${process.version} on ${machine}, load ${loadavg()[0]!.toFixed(1)}`)
try {
  if (bench.chosen(compared).length > 0) printStandings(await compare(bench), options.trials)
  for (const kind of alone) {
    if (options.workloads.includes("w5")) await reportParked(bench, kind)
    await reportGrowth(bench, kind)
    if (options.workloads.includes("list")) await reportList(bench, kind)
  }
  console.log(`\nIt took ${Math.round(performance.now() / 1000)} s.`)
} finally {
  await bench.stores.remove()
}
