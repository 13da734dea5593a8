/** `signalbox init`: a first flows file and its test. */
import { existsSync, lstatSync, readFileSync, statSync, writeFileSync } from "node:fs"
import { createRequire } from "node:module"
import { join } from "node:path"
import { packageRoot } from "../installation.ts"
import { ignoreData } from "./gitignore.ts"

const template = (name: string) => readFileSync(join(packageRoot, "templates", name), "utf8").replaceAll("\r\n", "\n")

/** A project's Vitest would pick the test up, and fail it if it were written for another runner. */
const runners = {
  vitest: { command: "npx vitest run flows.test.ts", adapt: (test: string) => test },
  node: {
    command: "npx signalbox test",
    adapt: (test: string) => test.replace('from "vitest"', 'from "node:test"')
  }
}

const runnerIn = (directory: string) => {
  try {
    createRequire(join(directory, "package.json")).resolve("vitest/package.json")
    return runners.vitest
  } catch {
    return runners.node
  }
}

export const initialise = (directory: string, say: (line: string) => void): void => {
  /** Gives whether the file now has this text. */
  const offer = (name: string, text: string) => {
    const path = join(directory, name)
    if (lstatSync(path, { throwIfNoEntry: false })) {
      say(`Left ${name} as it is: it exists already`)
      return statSync(path, { throwIfNoEntry: false })?.isFile() === true && readFileSync(path, "utf8") === text
    }
    writeFileSync(path, text, { flag: "wx" })
    say(`Wrote ${name}`)
    return true
  }

  const runner = runnerIn(directory)
  const isOurs = offer("flows.ts", template("flows.ts"))
  const wouldNotFit = !isOurs && !existsSync(join(directory, "flows.test.ts"))
  if (wouldNotFit) say("Wrote no flows.test.ts: it would not fit your flows.ts")
  const hasTest = !wouldNotFit && offer("flows.test.ts", runner.adapt(template("flows.test.ts")))
  ignoreData(directory, say)

  say("")
  if (hasTest) say(`To test the flow:  ${runner.command}`)
  say("Next:              npx signalbox dev")
}
