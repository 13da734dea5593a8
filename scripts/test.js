/** Sets up what is missing and runs the checks. A quick one that fails stops it, and the suites all run. */
import { findChromium } from "./support/chromium.js"
import { installPostgres } from "./support/postgres.js"
import { tool, toolAside } from "./support/run.js"
import { build, generate, install } from "./support/steps.js"

install()
generate()
installPostgres()
const env = { SIGNALBOX_CHROMIUM: await findChromium() }

const quickChecks = {
  Format: () => tool("oxfmt", ["--check"]),
  Types: () => {
    tool("next", ["typegen"], { stdio: "pipe" })
    tool("typescript", ["-p", "tsconfig.json"])
  },
  Lint: () => tool("oxlint", ["--type-aware", "--deny-warnings"]),
  Build: build
}

/** CI runs the rest of the API's and the notifier's tests there too. */
const onPostgres = ["lib/store/", "lib/engine/", ".pg.test.ts", "lib/api/lists.test.ts"]

/** Each suite spends time waiting, so two lanes run at once. */
const lanes = [
  {
    "Unit tests": () => toolAside("vitest", ["run"], env),
    "PostgreSQL tests": () => toolAside("vitest", ["run", "--mode", "postgres", ...onPostgres], env)
  },
  {
    "Browser tests": () => toolAside("@playwright/test", ["test"], env),
    "Server tests": () => toolAside("vitest", ["run", "--mode", "built"], env)
  }
]

/** @param {number} began */
const since = (began) => `${Math.round((performance.now() - began) / 1000)} s`

for (const [name, check] of Object.entries(quickChecks)) {
  const began = performance.now()
  check()
  console.log(`== ${name} passed in ${since(began)}`)
}

/** @type {Array<string>} */
const failed = []
await Promise.all(
  lanes.map(async (lane) => {
    for (const [name, suite] of Object.entries(lane)) {
      console.log(`== ${name} began`)
      const began = performance.now()
      const { passed, output } = await suite()
      process.stdout.write(output)
      console.log(`== ${name} ${passed ? "passed" : "FAILED"} in ${since(began)}`)
      if (!passed) failed.push(name)
    }
  })
)
if (failed.length > 0) {
  console.error(`Failed: ${failed.join(", ")}`)
  process.exitCode = 1
}
