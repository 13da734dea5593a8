import { mkdirSync, writeFileSync } from "node:fs"
import { join } from "node:path"
import { expect, test } from "vitest"
import { scratch } from "../store/database/test-support/databases.ts"
import { flowsFile, launch, signalbox } from "./test-support/servers.ts"

test.each([
  ["npx", ["npx", "--no-install", "--offline", "signalbox", "worker", flowsFile]],
  ["npm start", ["npm", "start"]]
])("SIGTERM to %s stops Signalbox in order", { timeout: 60_000 }, async (_, command) => {
  const cwd = scratch()
  const bin = join(cwd, "node_modules/.bin")
  mkdirSync(bin, { recursive: true })
  writeFileSync(join(bin, "signalbox"), `#!/bin/sh\nexec "${signalbox.join('" "')}" "$@"\n`, { mode: 0o755 })
  writeFileSync(join(cwd, "package.json"), JSON.stringify({ scripts: { start: `signalbox worker "${flowsFile}"` } }))

  const { child, printed, ended } = launch(command, { cwd })
  await printed(/(is running)/)
  child.kill("SIGTERM")
  expect((await ended).stdout).toContain("flows are closed")
})
