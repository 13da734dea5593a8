/** npm run simulate -- [--seeds 10000] [--from 0] [--apart] */
import { parseArgs } from "node:util"
import { simulate } from "../lib/engine/test-support/simulation/simulate.ts"

const { values } = parseArgs({
  options: {
    seeds: { type: "string", default: "10000" },
    from: { type: "string", default: "0" },
    apart: { type: "boolean" }
  }
})
const [count, first] = [Number(values.seeds), Number(values.from)]
if (!Number.isSafeInteger(count) || !Number.isSafeInteger(first))
  throw new Error("--seeds and --from take whole numbers")

function* seeds() {
  for (let done = 0; done < count; done++) {
    if (done > 0 && done % 100 === 0) console.error(`${done} of ${count} seeds`)
    yield first + done
  }
}

const { trials, crashes, commits, steps } = await simulate(seeds(), { apart: values.apart }).catch((error: Error) => {
  console.error(`${String(error.cause)}\n\n${error.message}`)
  process.exit(1)
})
console.log(
  `Seeds ${first} to ${first + count - 1}: ${trials} trials, ${crashes} crashes, ${commits} commits, ${steps} steps. The promise held.`
)
