/** The time from the start of a process to the result of its first run, and the part of it that follows the imports. */
import { timed } from "../trial/measure.ts"
import { order, reply } from "../trial/order.ts"
import { expect } from "../trial/workloads.ts"
import { open } from "./open.ts"

const engine = open(order.database)
const { ms: opening } = await timed(() => expect(engine.chain(1), 1))
const startUp = performance.now()
await engine.close()
reply({ startUp, opening })
