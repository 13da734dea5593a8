import { spawnSync } from "node:child_process"
import { writeFileSync } from "node:fs"
import { join } from "node:path"
import { expect, test } from "vitest"
import { scratch } from "../../lib/store/database/test-support/databases.ts"

/** Looks for Chromium on a machine whose only programs are these shell scripts. */
const findAmong = (programs: Record<string, string>) => {
  const bin = scratch()
  for (const [name, script] of Object.entries(programs)) {
    writeFileSync(join(bin, name), `#!/bin/sh\n${script}\n`, { mode: 0o755 })
  }
  const code = `import { findChromium } from "./chromium.js"; console.log(await findChromium())`
  const { status, stdout, stderr } = spawnSync(process.execPath, ["--input-type=module", "--eval", code], {
    cwd: import.meta.dirname,
    env: { PATH: bin, PLAYWRIGHT_BROWSERS_PATH: bin },
    encoding: "utf8"
  })
  return { status, stderr, found: stdout.trim().replace(`${bin}/`, "") }
}

test("a browser on PATH that does not start is passed over", () => {
  expect(findAmong({ "chromium-browser": "exit 1", "google-chrome": "" })).toEqual({
    status: 0,
    stderr: "",
    found: "google-chrome"
  })
})

test.runIf(process.getuid?.() === 0)("root gets the system's package, even if a source cannot be updated", () => {
  const aptGet = `[ "$1" = install ] && /bin/ln -s /bin/true "$PATH/chromium"`
  expect(findAmong({ "apt-get": aptGet })).toMatchObject({ status: 0, found: "chromium" })
})

test("when nothing can be installed, it ends by saying what to install or set", () => {
  const { status, stderr, found } = findAmong({ "apt-get": "exit 100", npx: 'echo "No download: $*" >&2; exit 1' })
  expect({ status, found }).toEqual({ status: 1, found: "" })
  expect(stderr).toMatch(/No download: playwright install .*\n.*apt-get install chromium.*set SIGNALBOX_CHROMIUM.*\n$/)
})
