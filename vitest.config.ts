import { fileURLToPath } from "node:url"
import { defineConfig, type TestProjectInlineConfiguration } from "vitest/config"
import manifest from "./package.json" with { type: "json" }

const fromRoot = (path: string) => fileURLToPath(new URL(path, import.meta.url))

/** Each public import of the package, pointed at its source. */
const sources = Object.entries(manifest.exports).flatMap(([subpath, built]) =>
  built?.startsWith("./dist/")
    ? [{ find: new RegExp(`^signalbox${subpath.slice(1)}$`), replacement: fromRoot(`lib/${built.slice(7, -3)}.ts`) }]
    : []
)

/** Suites that need the production build or take long, each run by `--mode`. */
const byMode: Record<string, string> = {
  built: "lib/**/*.built.test.ts",
  package: "scripts/*package.test.ts",
  slow: "lib/**/*.slow.test.ts"
}

/** These change state that the whole process shares. The rest load Effect and Prisma only once. */
const needIsolation = ["lib/flow/Fault.test.ts", "lib/engine/runtime/claimCondition.test.ts"]

const unit: Array<TestProjectInlineConfiguration> = [
  {
    extends: true,
    test: {
      name: "unit",
      include: ["{lib,components,examples,docs,scripts,templates}/**/*.test.{ts,tsx}"],
      exclude: [...Object.values(byMode), ...needIsolation, "**/*.pg.test.ts"],
      isolate: false,
      typecheck: { enabled: true, include: ["{lib,examples,docs}/**/*.test-d.ts"], tsconfig: "tsconfig.types.json" }
    }
  },
  { extends: true, test: { name: "isolated", include: needIsolation } }
]

/** These open SQLite by name, and would only run twice. */
const sqliteOnly = [
  "lib/store/database/*.test.ts",
  "lib/engine/fixtures/fixtures.test.ts",
  "lib/engine/simulation/simulation.test.ts",
  "lib/engine/services/restore/files.test.ts",
  "lib/engine/workspace/fileSnapshots.test.ts"
]

/** `--mode postgres` runs the same tests on a PostgreSQL that it starts, and those named *.pg.test.ts, which need one. */
const onPostgres = {
  include: [
    "lib/{store,engine,operator,api,notify,next}/**/*.test.ts",
    "lib/host/{retention,monitor/probes}.test.ts",
    "lib/**/*.pg.test.ts"
  ],
  exclude: [...Object.values(byMode), ...needIsolation, ...sqliteOnly],
  isolate: false,
  globalSetup: "lib/store/database/test-support/globalSetup.ts"
}

export default defineConfig(({ mode }) => ({
  resolve: { alias: [...sources, { find: /^@\//, replacement: fromRoot("./") }] },
  test: {
    ...(mode in byMode ? { include: [byMode[mode]!] } : mode === "postgres" ? onPostgres : { projects: unit }),
    // Vitest leaves one core idle by default, which on two cores is half.
    maxWorkers: "100%",
    // These only end a test that hangs. A busy machine must not fail a sound one.
    testTimeout: 120_000,
    hookTimeout: 120_000,
    unstubEnvs: true,
    // Servers list withdrawn access there, which would otherwise be in the home directory.
    env: { XDG_STATE_HOME: fromRoot("./node_modules/.cache/state") },
    silent: "passed-only"
  }
}))
