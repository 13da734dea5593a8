/** npm run kills -- [--kills 50] [--seed 1] */
import { mkdtempSync, rmSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { parseArgs } from "node:util"
import { violations } from "../lib/host/survival/test-support/check.ts"
import { runKills } from "../lib/host/survival/test-support/kills.ts"
import { type StepName, steps } from "../lib/host/survival/test-support/outside.ts"

const { values } = parseArgs({
  options: { kills: { type: "string", default: "50" }, seed: { type: "string", default: "1" } }
})
const [kills, seed] = [Number(values.kills), Number(values.seed)]
if (!Number.isSafeInteger(kills) || kills < 1 || !Number.isSafeInteger(seed))
  throw new Error("--kills takes a whole number of at least 1, and --seed a whole number")

const directory = mkdtempSync(join(tmpdir(), "signalbox-kills-"))
const onKill = (done: number) => {
  if (done % 10 === 0) console.error(`${done} of ${kills} kills`)
}
const fail = (message: string): never => {
  console.error(`${message}\n\nThe database and the outside file are in ${directory}.`)
  process.exit(1)
}
const { evidence, decided, cutOff } = await runKills({ kills, seed, directory, onKill }).catch((error: Error) =>
  fail(error.stack ?? error.message)
)

const effects = (kind: string) => {
  const lines = evidence.lines.filter(({ step, event }) => event === "effect" && steps[step as StepName].kind === kind)
  return `${lines.length} effects of ${new Set(lines.map(({ order, step }) => `${order} ${step}`)).size} steps`
}
const completed = evidence.runs.filter(({ status }) => status === "completed").length

console.log(`${kills} kills, seed ${seed}
Acknowledged: ${evidence.started.length} starts, ${evidence.answered.length} answers
Runs: ${completed} of ${evidence.runs.length} completed (${Object.keys(evidence.results).length} orders and their children)
Steps cut off before their effect: ${cutOff}
Irreversible, no key: ${effects("keyless")}
Irreversible, with a key: ${effects("keyed")}
Compensable: ${effects("compensable")}
Sealed: ${effects("sealed")}
Unknown outcomes decided: ${decided.happened} had happened, ${decided.didNotHappen} had not
Crash loops resumed: ${decided.crashLoops}
Integrity check: ${evidence.integrity}`)

const found = violations(evidence)
if (found.length > 0) fail(`\n${found.length} violations:\n${found.slice(0, 50).join("\n")}`)
console.log("The promise held.")
rmSync(directory, { recursive: true })
