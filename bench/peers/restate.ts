/** Restate, with its services in this process. */
import { createServer } from "node:http2"
import { setTimeout as sleep } from "node:timers/promises"
import type { WorkflowContext, WorkflowSharedContext } from "@restatedev/restate-sdk"
import { compete, order } from "../speed/trial/order.ts"
import { Arrivals } from "./Arrivals.ts"
import { listen, startRestate } from "./restateServer.ts"
import { inTurn, numbers } from "./steps.ts"

// The SDK reads this as it loads.
process.env.RESTATE_LOGGING = "ERROR"
const { createEndpointHandler, RestatePromise, workflow } = await import("@restatedev/restate-sdk")

const arrivals = new Arrivals()
const stepOf = (context: WorkflowContext) => (i: number) => context.run(`s${i}`, () => ({ i }))

const services = [
  workflow({
    name: "chain",
    handlers: { run: (context: WorkflowContext, count: number) => inTurn(count, stepOf(context)) }
  }),
  workflow({
    name: "fan",
    handlers: {
      run: async (context: WorkflowContext, count: number) =>
        (await RestatePromise.all(numbers(count).map(stepOf(context)))).length
    }
  }),
  workflow({
    name: "wait",
    handlers: {
      run: async (context: WorkflowContext) => {
        arrivals.arrive(context.key)
        return context.promise<number>("go")
      },
      go: (context: WorkflowSharedContext, value: number) => context.promise<number>("go").resolve(value)
    },
    // By default a run stays in memory for a minute before it parks.
    options: { inactivityTimeout: 0 }
  })
]

const onceReady = async (ask: () => Promise<unknown>, triesLeft = 300): Promise<unknown> =>
  triesLeft === 0 ? ask() : ask().catch(() => sleep(200).then(() => onceReady(ask, triesLeft - 1)))

const port = await listen(createServer(createEndpointHandler({ services })))
const { admin, ingress } = await startRestate(order.database)
const execute = (name: string) => (count: number) => ingress(`/${name}/${crypto.randomUUID()}/run`, count)
await onceReady(() => admin("/deployments", { uri: `http://127.0.0.1:${port}` }))
await onceReady(() => execute("chain")(1))

await compete({
  chain: execute("chain"),
  fan: execute("fan"),
  async park() {
    arrivals.expectOne()
    const key = crypto.randomUUID()
    await ingress(`/wait/${key}/run/send`, 0)
    return async () => {
      const [result] = await Promise.all([
        ingress(`/restate/workflow/wait/${key}/attach`),
        ingress(`/wait/${key}/go`, 1)
      ])
      return result
    }
  },
  settled: () => arrivals.complete()
})
