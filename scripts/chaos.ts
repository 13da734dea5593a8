/** npm run chaos -- [--orders 2000] [--storms 8] */
import { parseArgs } from "node:util"
import { runChaos } from "../lib/host/survival/test-support/chaos.ts"
import { judge, wholeNumber } from "./support/trial.ts"

const { values } = parseArgs({
  options: { orders: { type: "string", default: "2000" }, storms: { type: "string", default: "8" } }
})
const [orders, storms] = [wholeNumber("orders", values.orders), wholeNumber("storms", values.storms)]

await judge(async (directory) => {
  const { takeovers, ...outcome } = await runChaos({ orders, storms, directory, onProgress: console.error })
  const [quickest, slowest] = [Math.min(...takeovers), Math.max(...takeovers)].map((millis) =>
    (millis / 1000).toFixed(1)
  )
  const heading = `Three workers: ${storms} kills, ${storms} freezes past the lease, ${storms} crashes of PostgreSQL
Takeover after a kill or a freeze: ${quickest} to ${slowest} s`
  return { heading, ...outcome }
})
