/** One process of bench/forEach.ts. It runs one loop, or takes up one that was killed, and prints its figures. */
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as ManagedRuntime from "effect/ManagedRuntime"
import * as Schema from "effect/Schema"
import { appendFileSync } from "node:fs"
import { GCProfiler } from "node:v8"
import * as Engine from "../lib/engine/Engine.ts"
import { Action, Flow, Interpreter, Sleep } from "../lib/flow/index.ts"
import { Node, type Planned } from "../lib/plan/index.ts"
import { timed } from "./speed/trial/measure.ts"

export interface Order {
  readonly database: string
  readonly workload: keyof typeof workloads
  readonly count: number
  /** The file in which the `logged` workload notes each call. */
  readonly ledger?: string
  /** The process kills itself at this item. */
  readonly diesAt?: number
}

export interface Figures {
  readonly ms: number
  /** Of this process alone. It moves less than the time on the clock when the machine is busy. */
  readonly cpu: number
  readonly peakHeapMb: number
}

const order = JSON.parse(process.argv[2]!) as Order

const numbered = { payload: { n: Schema.Int }, success: Schema.Int }
const List = Action.make("list", {
  payload: { count: Schema.Int },
  success: Schema.Array(Schema.Struct({ n: Schema.Int }))
})
const Step = Action.make("step", numbered)
const Pay = Action.make("pay", { ...numbered, tier: "irreversible" })
const Log = Action.make("log", { ...numbered, payload: { n: Schema.Int, step: Schema.String } })
const Child = Flow.make("child", { ...numbered, body: ({ n }) => Step.call({ n }) })

type N = Planned.Planned<number>

const workloads = {
  step: (n: N) => Step.call({ n }),
  threeSteps: (n: N) =>
    Node.steps()
      .step("first", () => Step.call({ n }))
      .step("second", ({ first }) => Step.call({ n: first }))
      .return(({ second }) => Step.call({ n: second })),
  // After a child, the run is no longer its whole family, and so each payment asks the repeat guard's index.
  payment: (n: N) => Pay.call({ n }),
  child: (n: N) => Child.child({ n }),
  sleep: (n: N) => Node.andThen(Sleep.action.call({ millis: 1 }), Node.succeed(n)),
  logged: (n: N) => Node.andThen(Log.call({ n, step: "first" }), Log.call({ n, step: "last" }))
}

const Batch = Flow.make("batch", {
  payload: { count: Schema.Int },
  success: Schema.Boolean,
  body: ({ count }) =>
    Node.steps()
      .step("child", () => Child.child({ n: 0 }))
      .step("rows", () => List.call({ count }))
      .step("results", ({ rows }) =>
        Node.forEach(rows, ({ n }): Node.Node<number, Sleep.SleepRequestInvalid, unknown> =>
          workloads[order.workload](n)
        )
      )
      .return(({ results }) => Node.compute(results, (all) => all.length === count && all.every((n, at) => n === at)))
})

const flows = Layer.mergeAll(
  List.implement(async ({ count }) => Array.from({ length: count }, (_, n) => ({ n }))),
  Step.toLayer(({ n }) => Effect.succeed(n)),
  Pay.toLayer(({ n }) => Effect.succeed(n)),
  Log.implement(async ({ n, step }) => {
    if (n === order.diesAt) process.kill(process.pid, "SIGKILL")
    appendFileSync(order.ledger!, `${step} ${n}\n`)
    return n
  }),
  Interpreter.layer(Batch)
)

const runtime = ManagedRuntime.make(Layer.provideMerge(flows, Engine.layer({ database: order.database })))

const runBatch = async (count: number, executionId: string) => {
  const isRight = await runtime.runPromise(Batch.execute({ count }, { executionId }) as Effect.Effect<boolean, unknown>)
  if (!isRight) throw new Error("The loop gave wrong results")
}

// Without this the short loop would pay for cold code, and flatter the long one.
if (order.ledger === undefined) for (const id of ["a", "b", "c"]) await runBatch(1_000, `warm-up-${id}`)
const profiler = new GCProfiler()
profiler.start()
const { ms, cpu } = await timed(() => runBatch(order.count, "measured"))
const sizes = profiler.stop().statistics.map(({ beforeGC }) => beforeGC.heapStatistics.usedHeapSize)
const peak = sizes.reduce((most, size) => Math.max(most, size), process.memoryUsage().heapUsed)
await runtime.dispose()
console.log(JSON.stringify({ ms, cpu, peakHeapMb: peak / 2 ** 20 } satisfies Figures))
