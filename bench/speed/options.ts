/** The command's flags. */
import { resolve } from "node:path"
import { parseArgs } from "node:util"
import { wholeNumber } from "../../scripts/support/trial.ts"

export const compared = ["w1", "w2", "w3", "w4"] as const
export const grown = ["wide", "deep", "rounds", "resume"] as const

const choices = {
  engines: ["signalbox", "dbos", "openworkflow", "effect", "restate"],
  databases: ["sqlite", "postgres"],
  workloads: [...compared, "w5", ...grown, "million", "list"]
} as const

const usage = `npm run bench -- [FLAGS]

  --engines LIST     ${choices.engines.join(",")}
  --databases LIST   ${choices.databases.join(",")}
  --workloads LIST   ${choices.workloads.join(",")}
  --trials N         Processes for each engine: 5 by default. Growth takes at most 3.
  --repeat N         Runs of each workload in one process, which then is warmer: 1 by default.
  --cpu-prof FOLDER  Write a CPU profile of each process there.`

const read = () => {
  const text = { type: "string" } as const
  const { values } = parseArgs({
    options: { engines: text, databases: text, workloads: text, trials: text, repeat: text, "cpu-prof": text }
  })
  const chosen = <Flag extends keyof typeof choices>(flag: Flag) => {
    const known: ReadonlyArray<(typeof choices)[Flag][number]> = choices[flag]
    const given: ReadonlyArray<string> = values[flag]?.split(",") ?? known
    const unknown = given.find((name) => !known.some((choice) => choice === name))
    if (unknown !== undefined) throw new Error(`--${flag} does not take "${unknown}"`)
    return known.filter((name) => given.includes(name))
  }
  return {
    engines: chosen("engines"),
    databases: chosen("databases"),
    workloads: chosen("workloads"),
    trials: wholeNumber("trials", values.trials ?? "5"),
    repeat: wholeNumber("repeat", values.repeat ?? "1"),
    profiles: values["cpu-prof"] && resolve(values["cpu-prof"])
  }
}

export type Options = ReturnType<typeof read>

export const readOptions = (): Options => {
  try {
    return read()
  } catch (error) {
    console.error(`${(error as Error).message}\n\n${usage}`)
    return process.exit(2)
  }
}
