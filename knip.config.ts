import type { KnipConfig } from "knip"
import manifest from "./package.json" with { type: "json" }

const published = [...Object.values(manifest.exports), `./${manifest.bin.signalbox}`].flatMap((built) =>
  built?.startsWith("./dist/") ? [built.replace(/^\.\/dist\/(.*)\.js$/, "lib/$1.ts")] : []
)

/** No file imports these. They are programs, or files that a program is given by path. */
const loadedByPath = [
  "scripts/*.{js,ts}",
  "templates/*.ts",
  "prisma/*/*.prisma",
  "bench/{fleet,graph}Flows.ts",
  "bench/forEachTrial.ts",
  "bench/speed/main.ts",
  "bench/speed/signalbox/{flatOut,growth,parked,startUp,trial}.ts",
  "scripts/test-support/relay.ts",
  "e2e/screenshot.ts",
  "e2e/support/{flows,*Flows}.ts",
  "lib/host/insideNext.ts",
  "lib/host/test-support/{flows,busyFlows,questions}.ts",
  "lib/host/survival/test-support/{hazards,orders}.ts",
  "lib/engine/workspace/test-support/killed.ts",
  "lib/store/database/test-support/{globalSetup,holder}.ts"
]

export default {
  workspaces: {
    ".": { entry: [...published, ...loadedByPath, "**/*.test.{ts,tsx}"] },
    "examples/next": { ignoreBinaries: ["signalbox"] },
    "bench/peers": {
      entry: ["{dbos,effect,openworkflow,restate}.ts"],
      // The engines' own peer dependencies, and two programs that are found by path.
      ignoreDependencies: ["@opentelemetry/api", "postgres", "@restatedev/restate-server", "node"]
    }
  },
  ignoreBinaries: ["openssl", "prlimit", "umount"]
} satisfies KnipConfig
