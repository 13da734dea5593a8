/** npm run simulate -- [--seeds 10000] [--from 0] [--apart] [--go-on] */
import { parseArgs } from "node:util"
import { simulate } from "../lib/engine/simulation/test-support/simulate.ts"

const { values } = parseArgs({
  options: {
    seeds: { type: "string", default: "10000" },
    from: { type: "string", default: "0" },
    apart: { type: "boolean" },
    "go-on": { type: "boolean" }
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

let failures = 0
const onFailure = ({ message }: Error) => {
  failures++
  console.error(message)
}

const options = { apart: values.apart, onFailure: values["go-on"] ? onFailure : undefined }
const { trials, crashes, commits, steps } = await simulate(seeds(), options).catch((error: Error) => {
  console.error(`${String(error.cause)}\n\n${error.message}`)
  process.exit(1)
})
const verdict = failures === 0 ? "The promise held." : `${failures} trials failed.`
process.exitCode = failures === 0 ? 0 : 1
console.log(
  `Seeds ${first} to ${first + count - 1}: ${trials} trials, ${crashes} crashes, ${commits} commits, ${steps} steps. ${verdict}`
)
