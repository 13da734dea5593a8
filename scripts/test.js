/**
 * Sets up what is missing and runs the checks. A quick one that fails stops it, and the suites all run.
 * With `--slow` it runs instead the tests that do not fit into ten minutes on two cores.
 */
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
    tool("typescript", ["-p", "tsconfig.example.json"])
  },
  Lint: () => tool("oxlint", ["--type-aware", "--deny-warnings"]),
  "Dead code": () => tool("knip", ["--no-progress"]),
  Build: build
}

/** @param {Array<string>} args */
const vitest =
  (...args) =>
  () =>
    toolAside("vitest", ["run", ...args], env)
/** @param {Array<string>} args */
const playwright =
  (...args) =>
  () =>
    toolAside("@playwright/test", ["test", ...args], env)

/** @param {Array<string>} files */
const without = (files) => files.flatMap((file) => ["--exclude", file])

const onPostgres = ["lib/store/", "lib/engine/", ".pg.test.ts"]
const slowServerTests = [
  "lib/host/access.built.test.ts",
  "lib/host/host.built.test.ts",
  "lib/host/survival/chaos.built.test.ts",
  "lib/host/survival/process.built.test.ts",
  "lib/cli/dev.built.test.ts",
  "lib/cli/remote/localServer.built.test.ts",
  "lib/cli/start.built.test.ts",
  "lib/cli/worker.built.test.ts"
]

/** @param {Array<string>} folders */
const inEngine = (...folders) => folders.map((folder) => `lib/engine/${folder}/`)

/** These try the interpreter or HTTP, and hardly the database. Only `npm run test:postgres` runs them on PostgreSQL. */
const sameOnBoth = [
  ...inEngine("conformance", "values", "runtime/code", "runtime/changedCode").map(
    (folder) => `${folder}!(*.pg).test.ts`
  ),
  "lib/engine/analysis/preview/property.test.ts",
  "lib/api/{routing,requests,passwords,rewording}.test.ts",
  "lib/next/embed.test.ts"
]
const slowInEngine = inEngine(
  "analysis",
  "cache",
  "workspace",
  "runtime/loops",
  "runtime/questions",
  "runtime/races",
  "runtime/repeats",
  "runtime/undo"
)
const slowOnPostgres = ["lib/api/", "lib/next/", "lib/notify/", "lib/operator/", "lib/host/", ...slowInEngine]

/** Each suite spends time waiting, so two lanes run at once. Packing is over before `next dev` writes to the build. */
const lanes = process.argv.includes("--slow")
  ? [
      {
        Package: vitest("--mode", "package"),
        "Restores of PostgreSQL": vitest("--mode", "postgres", ".slow.pg.test.ts"),
        "Server tests": vitest("--mode", "built", ...slowServerTests)
      },
      {
        "Browser tests": playwright("--grep", "@slow"),
        "PostgreSQL tests": vitest(
          "--mode",
          "postgres",
          ...slowOnPostgres,
          ...without(["**/*.pg.test.ts", ...sameOnBoth])
        ),
        "Unit tests": vitest("--mode", "slow")
      }
    ]
  : [
      {
        "Unit tests": vitest(),
        "Server tests": vitest("--mode", "built", ...without(slowServerTests))
      },
      {
        "PostgreSQL tests": vitest(
          "--mode",
          "postgres",
          ...onPostgres,
          ...without([
            "**/*.slow.pg.test.ts",
            ...sameOnBoth,
            ...slowInEngine.map((folder) => `${folder}**/!(*.pg).test.ts`)
          ])
        ),
        "Browser tests": playwright("--grep-invert", "@slow")
      }
    ]

/** @param {number} began */
const since = (began) => `${Math.round((performance.now() - began) / 1000)} s`

for (const [name, check] of Object.entries(quickChecks)) {
  const began = performance.now()
  check()
  console.log(`== ${name} passed in ${since(began)}`)
}

/** @type {Map<string, Buffer>} */
const failed = new Map()
await Promise.all(
  lanes.map(async (lane) => {
    for (const [name, suite] of Object.entries(lane)) {
      console.log(`== ${name} began`)
      const began = performance.now()
      const { passed, output } = await suite()
      if (passed) process.stdout.write(output)
      else failed.set(name, output)
      console.log(`== ${name} ${passed ? "passed" : "FAILED"} in ${since(began)}`)
    }
  })
)
if (failed.size > 0) {
  // These come last, where a log that keeps only its end still has them.
  for (const output of failed.values()) process.stdout.write(output)
  console.log(`Failed: ${[...failed.keys()].join(", ")}`)
  process.exitCode = 1
}
