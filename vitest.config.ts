import { fileURLToPath } from "node:url"
import { defineConfig } from "vitest/config"
import manifest from "./package.json" with { type: "json" }

const fromRoot = (path: string) => fileURLToPath(new URL(path, import.meta.url))

/** Each public import of the package, pointed at its source. */
const sources = Object.entries(manifest.exports).flatMap(([subpath, built]) =>
  built?.startsWith("./dist/")
    ? [{ find: new RegExp(`^signalbox${subpath.slice(1)}$`), replacement: fromRoot(`lib/${built.slice(7, -3)}.ts`) }]
    : []
)

/** Suites that need the production build, each run by `--mode`. */
const afterBuild: Record<string, string> = {
  built: "lib/**/*.built.test.ts",
  package: "scripts/package.test.ts"
}

export default defineConfig(({ mode }) => ({
  resolve: { alias: [...sources, { find: /^@\//, replacement: fromRoot("./") }] },
  test: {
    include: [afterBuild[mode] ?? "{lib,components,examples,docs,scripts}/**/*.test.{ts,tsx}"],
    exclude: mode in afterBuild ? [] : Object.values(afterBuild),
    // Vitest leaves one core idle by default, which on two cores is half.
    maxWorkers: "100%",
    // These only end a test that hangs. A busy machine must not fail a sound one.
    testTimeout: 60_000,
    hookTimeout: 60_000,
    typecheck: {
      enabled: !(mode in afterBuild),
      include: ["{lib,examples,docs}/**/*.test-d.ts"],
      tsconfig: "tsconfig.types.json"
    }
  }
}))
