/** `signalbox test`: Node 20 cannot run TypeScript, and a new project has no test runner. */
import { existsSync } from "node:fs"
import { resolve } from "node:path"
import { describeError } from "./describeError.ts"
import { importFile } from "./importFile.ts"

/** `node:test` runs what the files declare, reports it, and sets the exit code. */
export const runTests = async (files: ReadonlyArray<string>): Promise<void> => {
  for (const path of files.map((file) => resolve(file))) {
    try {
      await importFile(path)
    } catch (error) {
      console.error(
        `The test file ${path} ${existsSync(path) ? `did not load:\n${describeError(error)}` : "does not exist."}`
      )
      process.exit(1)
    }
  }
}
