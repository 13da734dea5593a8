/** npm run bench:backlog: how time and memory grow with a backlog, a plan and a payload. Each figure has its own process. */
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as Schema from "effect/Schema"
import * as TestClock from "effect/testing/TestClock"
import { execFileSync } from "node:child_process"
import { mkdtempSync, rmSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { fileURLToPath } from "node:url"
import { GCProfiler } from "node:v8"
import { RunCommands } from "../lib/engine/commands/RunCommands.ts"
import { maxValueBytes } from "../lib/engine/Engine.ts"
import { layerHosted } from "../lib/engine/layer.ts"
import { Lifecycle } from "../lib/engine/runtime/Lifecycle.ts"
import { Action, Flow, Interpreter, Sleep } from "../lib/flow/index.ts"
import { Node } from "../lib/plan/index.ts"
import { Database } from "../lib/store/database/Database.ts"
import { wideFlow } from "./wide.ts"

const hour = 3_600_000
const text = { payload: { text: Schema.String }, success: Schema.String }
const Echo = Action.make("echo", text)
const Relay = Flow.make("relay", { ...text, body: (payload) => Echo.call(payload) })
const Nap = Flow.make("nap", {
  payload: {},
  success: Schema.String,
  error: Sleep.SleepRequestInvalid,
  body: () => Node.andThen(Sleep.action.call({ millis: hour }), Echo.call({ text: "awake" }))
})
const Wide = wideFlow((index) => Echo.call({ text: `${index}` }))
const flows = Layer.mergeAll(
  Echo.toLayer((payload) => Effect.succeed(payload.text)),
  Interpreter.layer(Relay),
  Interpreter.layer(Nap),
  Interpreter.layer(Wide)
)

/** Waits until no run is left in any of these statuses. It looks at most ten times a second, so as to cost little. */
const untilNone = Effect.fnUntraced(function* (...statuses: Array<string>) {
  const { client } = yield* Database
  const where = { status: { in: statuses } }
  while (yield* Effect.promise(() => client.run.findFirst({ where, select: { no: true } }))) {
    yield* TestClock.withLive(Effect.sleep(100))
  }
})

const expectAll = Effect.fnUntraced(function* (status: string, runs: number) {
  const { client } = yield* Database
  const found = yield* Effect.promise(() => client.run.count({ where: { status } }))
  if (found !== runs) yield* Effect.die(new Error(`${found} of ${runs} runs are ${status}`))
})

const workloads = {
  park: Effect.fnUntraced(function* (runs: number) {
    const start = (yield* RunCommands).startOrJoin({ flow: "nap", payload: {} }, { actor: "bench" })
    yield* Effect.replicateEffect(start, runs, { concurrency: 250, discard: true })
    yield* untilNone("pending", "running")
    yield* expectAll("suspended", runs)
  }),
  wake: (runs: number) => Effect.andThen(untilNone("suspended", "pending", "running"), expectAll("completed", runs)),
  plan: (nodes: number) => Wide.execute({ nodes }, { executionId: "wide" }),
  payload: (bytes: number) => Relay.execute({ text: "x".repeat(bytes) }, { executionId: "relay" })
}
type Workload = keyof typeof workloads

const heapAfterCollection = () => (gc!(), process.memoryUsage().heapUsed)
const cpuMillis = ({ user, system } = process.cpuUsage()) => (user + system) / 1000

const measure = Effect.fnUntraced(function* (workload: Workload, size: number) {
  const before = { heap: heapAfterCollection(), cpu: cpuMillis(), wall: performance.now() }
  const profiler = new GCProfiler()
  profiler.start()
  yield* (yield* Lifecycle).begin(yield* Effect.context())
  yield* workloads[workload](size) as Effect.Effect<unknown, unknown, RunCommands | Database>
  const [cpu, wall] = [cpuMillis() - before.cpu, performance.now() - before.wall]
  // The heap is at its fullest just before a collection, so force a last one.
  gc!()
  const peakHeap = profiler
    .stop()
    .statistics.reduce((most, { beforeGC }) => Math.max(most, beforeGC.heapStatistics.usedHeapSize), 0)
  const [peakRss, heapKept] = [process.resourceUsage().maxRSS * 1024, heapAfterCollection() - before.heap]
  return { cpu, wall, peakHeap, peakRss, heapKept, heapRise: peakHeap - before.heap }
})
type Figures = Effect.Success<ReturnType<typeof measure>>

const measureHere = (workload: Workload, size: number, database: string) => {
  const now = Layer.effectDiscard(TestClock.setTime(workload === "wake" ? 2 * hour : 0))
  const engine = Layer.provideMerge(layerHosted({ database }), Layer.provideMerge(now, TestClock.layer()))
  return Effect.runPromise(Effect.provide(measure(workload, size), Layer.provideMerge(flows, engine)))
}

const jiti = fileURLToPath(new URL("../node_modules/jiti/lib/jiti-cli.mjs", import.meta.url))

const report = (directory: string) => {
  const apart = (workload: Workload, size: number): Figures => {
    const database = `file:${join(directory, `${workload === "wake" ? "park" : workload}-${size}.db`)}`
    const args = ["--expose-gc", jiti, fileURLToPath(import.meta.url), workload, `${size}`, database]
    return JSON.parse(execFileSync(process.execPath, args, { encoding: "utf8", stdio: ["ignore", "pipe", "inherit"] }))
  }
  const mib = (bytes: number) => `${(bytes / 2 ** 20).toFixed(1)} MiB`
  const ratio = (large: number, small: number) => `x${(large / small).toFixed(2)}`

  for (const [workload, title] of [
    ["park", "Parking runs on timers"],
    ["wake", "Restarting with every timer due"]
  ] as const) {
    console.log(title)
    const [small, large] = [10_000, 100_000].map((runs) => {
      const { cpu, wall, peakHeap, peakRss, heapKept } = apart(workload, runs)
      console.log(
        `  ${runs} runs: ${(cpu / runs).toFixed(2)} ms of CPU a run (${(wall / runs).toFixed(2)} ms elapsed), ` +
          `peak heap ${mib(peakHeap)}, peak RSS ${mib(peakRss)}, heap growth at the end ${mib(heapKept)}`
      )
      return cpu / runs
    })
    console.log(`  CPU for each run: ${ratio(large!, small!)}`)
  }

  // The rest of the 8 MiB is for the JSON around the text.
  const bytes = maxValueBytes - 100
  for (const [workload, title, sizes] of [
    ["plan", "A plan of 10,000 nodes, then 100,000", [10_000, 100_000]],
    ["payload", "A payload and result of 0.8 MiB, then 8 MiB", [Math.round(bytes / 10), bytes]]
  ] as const) {
    const [small, large] = [apart(workload, sizes[0]), apart(workload, sizes[1])]
    console.log(`${title}
  CPU: ${small.cpu.toFixed(0)} ms, then ${large.cpu.toFixed(0)} ms (${ratio(large.cpu, small.cpu)})
  Rise of the heap: ${mib(small.heapRise)}, then ${mib(large.heapRise)} (${ratio(large.heapRise, small.heapRise)})
  Peak RSS: ${mib(small.peakRss)}, then ${mib(large.peakRss)}`)
  }
}

const [workload, size, database] = process.argv.slice(2)
if (database !== undefined) {
  console.log(JSON.stringify(await measureHere(workload as Workload, Number(size), database)))
} else {
  const directory = mkdtempSync(join(tmpdir(), "signalbox-"))
  try {
    report(directory)
  } finally {
    rmSync(directory, { recursive: true })
  }
}
