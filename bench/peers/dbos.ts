/** DBOS Transact, on PostgreSQL. */
import { DBOS } from "@dbos-inc/dbos-sdk"
import { compete, order } from "../speed/trial/order.ts"
import { atOnce, inTurn } from "./steps.ts"

const step = (i: number) => DBOS.runStep(async () => ({ i }), { name: `s${i}` })

const chain = DBOS.registerWorkflow((count: number) => inTurn(count, step), { name: "chain" })
const fan = DBOS.registerWorkflow((count: number) => atOnce(count, step), { name: "fan" })
const wait = DBOS.registerWorkflow(() => DBOS.recv("go", { timeoutSeconds: 3_600 }), { name: "wait" })

DBOS.setConfig({ name: "bench", systemDatabaseUrl: order.database, enableOTLP: false, logLevel: "error" })
await DBOS.launch()

await compete({
  // DBOS refuses a workflow that is called as a method.
  chain: (count) => chain(count),
  fan: (count) => fan(count),
  async park() {
    const handle = await DBOS.startWorkflow(wait)()
    return () => DBOS.send(handle.workflowID, 1, "go").then(() => handle.getResult())
  }
})
