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

export default defineConfig({
  resolve: { alias: [...sources, { find: /^@\//, replacement: fromRoot("./") }] },
  test: {
    include: ["{lib,components,examples,docs,scripts}/**/*.test.{ts,tsx}"],
    // These only end a test that hangs. A busy machine must not fail a sound one.
    testTimeout: 60_000,
    hookTimeout: 60_000,
    typecheck: {
      enabled: true,
      include: ["{lib,examples,docs}/**/*.test-d.ts"],
      tsconfig: "tsconfig.types.json"
    }
  }
})
