/** What the commands that abuse a live server share: a directory that is kept if they fail, and the verdict. */
import { mkdtempSync, rmSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { type Evidence, summarize, violations } from "../../lib/host/survival/test-support/check.ts"

export const wholeNumber = (flag: string, text: string, least = 1): number => {
  if (/^\d+$/.test(text) && Number(text) >= least) return Number(text)
  throw new Error(`--${flag} takes a whole number of at least ${least}`)
}

interface Outcome {
  readonly heading: string
  readonly evidence: Evidence
  readonly decided: Parameters<typeof summarize>[1]
}

export const judge = async (trial: (directory: string) => Promise<Outcome>): Promise<void> => {
  const directory = mkdtempSync(join(tmpdir(), "signalbox-trial-"))
  const fail = (message: string): never => {
    console.error(`${message}\n\nThe evidence is in ${directory}.`)
    process.exit(1)
  }
  const { heading, evidence, decided } = await trial(directory).catch((error: Error) =>
    fail(error.stack ?? error.message)
  )
  console.log(`${heading}\n${summarize(evidence, decided)}\nIntegrity check: ${evidence.integrity}`)
  const found = violations(evidence)
  if (found.length > 0) fail(`\n${found.length} violations:\n${found.slice(0, 50).join("\n")}`)
  console.log("The promise held.")
  rmSync(directory, { recursive: true })
}
