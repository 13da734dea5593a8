/** One trial of Signalbox, in a process of its own. */
import { carryOut, order } from "../trial/order.ts"
import { warmUp, workloads } from "../trial/workloads.ts"
import { growth, resume } from "./growth.ts"
import { open } from "./open.ts"
import { parked } from "./parked.ts"

const onOneEngine = { ...workloads, ...growth, w5: parked }

const engine = open(order.database)
await warmUp(engine)
await carryOut(async (workload) => {
  if (workload !== "resume") return onOneEngine[workload as keyof typeof onOneEngine](engine)
  // It opens engines of its own, so it is last in any order.
  await engine.close()
  return resume(order.database)
})
