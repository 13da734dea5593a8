/** For the suites that install the package as its users do. */
import { execFile } from "node:child_process"
import { mkdtempSync, realpathSync, rmSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { promisify } from "node:util"
import { afterAll } from "vitest"
import { plainEnv } from "../../lib/host/test-support/servers.ts"
import manifest from "../../package.json" with { type: "json" }
import { root } from "../support/run.js"

/** A directory outside the project, which is removed when the test file ends. */
export const makeWorkspace = () => {
  const workspace = realpathSync(mkdtempSync(join(tmpdir(), "signalbox-package-")))
  afterAll(() => rmSync(workspace, { recursive: true, force: true }))
  return workspace
}

/** Gives the standard output, and throws if the program fails. */
export const run = async (cwd: string, program: string, ...args: Array<string>) =>
  (await promisify(execFile)(program, args, { cwd, env: plainEnv, maxBuffer: 2 ** 28 })).stdout

/** Packs the package into `directory`, and gives the tarball's path. */
export const pack = async (directory: string) => {
  await run(root, "npm", "pack", "--pack-destination", directory)
  return join(directory, `${manifest.name}-${manifest.version}.tgz`)
}

export const install = (cwd: string, ...packages: Array<string>) =>
  run(cwd, "npm", "install", "--prefer-offline", "--no-audit", "--no-fund", ...packages)
