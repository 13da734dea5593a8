/** npm run kills -- [--kills 50] [--seed 1] */
import { parseArgs } from "node:util"
import { runKills } from "../lib/host/survival/test-support/kills.ts"
import { judge, wholeNumber } from "./support/trial.ts"

const { values } = parseArgs({
  options: { kills: { type: "string", default: "50" }, seed: { type: "string", default: "1" } }
})
const [kills, seed] = [wholeNumber("kills", values.kills), wholeNumber("seed", values.seed, 0)]

const onKill = (done: number) => {
  if (done % 10 === 0) console.error(`${done} of ${kills} kills`)
}
await judge(async (directory) => ({
  heading: `${kills} kills, seed ${seed}`,
  ...(await runKills({ kills, seed, directory, onKill }))
}))
