/** Sets up what is missing and runs every check, the quickest first. It stops at the first that fails. */
import { findChromium } from "./support/chromium.js"
import { tool } from "./support/run.js"
import { build, generate, install } from "./support/steps.js"

install()
generate()
const env = { SIGNALBOX_CHROMIUM: await findChromium() }

const checks = {
  Format: () => tool("oxfmt", ["--check"]),
  Types: () => {
    tool("next", ["typegen"], { stdio: "pipe" })
    tool("typescript", ["-p", "tsconfig.json"])
  },
  Lint: () => tool("oxlint", ["--type-aware", "--deny-warnings"]),
  "Unit tests": () => tool("vitest", ["run"], { env }),
  Build: build,
  "Server tests": () => tool("vitest", ["run", "--mode", "built"]),
  "Browser tests": () => tool("@playwright/test", ["test"], { env }),
  Package: () => tool("vitest", ["run", "--mode", "package"])
}

for (const [name, check] of Object.entries(checks)) {
  console.log(`\n== ${name}`)
  const began = performance.now()
  check()
  console.log(`== ${name} passed in ${Math.round((performance.now() - began) / 1000)} s`)
}
