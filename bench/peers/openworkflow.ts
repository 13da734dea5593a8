/** OpenWorkflow, with one worker of 100 slots in this process. */
import { setTimeout as sleep } from "node:timers/promises"
import { OpenWorkflow } from "openworkflow"
import { BackendPostgres } from "openworkflow/postgres"
import { BackendSqlite } from "openworkflow/sqlite"
import { compete, order } from "../speed/trial/order.ts"
import { Arrivals } from "./Arrivals.ts"
import { atOnce, inTurn } from "./steps.ts"

interface Input {
  readonly id: string
  readonly count: number
}

const backend = order.database.startsWith("file:")
  ? BackendSqlite.connect(order.database.slice("file:".length))
  : await BackendPostgres.connect(order.database)
const client = new OpenWorkflow({ backend })

type Steps = Parameters<Parameters<typeof client.defineWorkflow>[1]>[0]["step"]

/**
 * A handle's `result()` looks once a second. So that the engine is timed and not that pause, the caller is told in
 * memory when the body returns, and then looks every millisecond until the result is stored.
 */
const define = (name: string, body: (step: Steps, input: Input) => Promise<unknown>) => {
  const listeners = new Map<string, () => void>()
  const workflow = client.defineWorkflow<Input, unknown>({ name }, async ({ step, input }) => {
    const value = await body(step, input)
    listeners.get(input.id)?.()
    listeners.delete(input.id)
    return value
  })
  return async (count: number) => {
    const id = crypto.randomUUID()
    const returned = new Promise<void>((resolve) => listeners.set(id, resolve))
    const { workflowRun } = await workflow.run({ id, count })
    const result = async () => {
      for (await returned; ; await sleep(1)) {
        const stored = await backend.getWorkflowRun({ workflowRunId: workflowRun.id })
        if (stored?.status === "completed") return stored.output
      }
    }
    return { id, result }
  }
}

const arrivals = new Arrivals()
const stepOf = (step: Steps) => (i: number) => step.run({ name: `s${i}` }, () => ({ i }))

const startChain = define("chain", (step, { count }) => inTurn(count, stepOf(step)))
const startFan = define("fan", (step, { count }) => atOnce(count, stepOf(step)))
const startWait = define("wait", async (step, { id }) => {
  arrivals.arrive(id)
  return (await step.waitForSignal({ signal: id }))?.data
})

await client.newWorker({ concurrency: 100 }).start()

await compete({
  chain: async (count) => (await startChain(count)).result(),
  fan: async (count) => (await startFan(count)).result(),
  async park() {
    arrivals.expectOne()
    const { id, result } = await startWait(0)
    return () => client.sendSignal({ signal: id, data: 1 }).then(result)
  },
  settled: () => arrivals.complete()
})
