/** The steps from a fresh clone to a build. Each is skipped while its output is fresh. */
import { chmodSync, existsSync, readdirSync, rmSync } from "node:fs"
import { join } from "node:path"
import { unlessFresh } from "./fresh.js"
import { root, run, tool } from "./run.js"

const lockfile = "package-lock.json"

/** Output is shown only when a step fails. */
const quietly = { stdio: /** @type {const} */ ("pipe"), maxBuffer: 2 ** 28 }

export const install = () =>
  unlessFresh({ label: "Installing packages", inputs: [lockfile], output: "node_modules" }, () => {
    // No dependency needs its install script, and ours would build everything before the caller asks.
    const flags = ["--include=dev", "--ignore-scripts", "--no-audit", "--no-fund"]
    run("npm", [existsSync(join(root, "node_modules")) ? "install" : "ci", "--no-save", ...flags], quietly)
  })

export const generate = () =>
  unlessFresh(
    { label: "Generating the database clients", inputs: [lockfile, "prisma"], output: "lib/store/generated" },
    () => {
      // Generating never runs the schema engine, but Prisma downloads one unless this names some executable.
      const env = { PRISMA_SCHEMA_ENGINE_BINARY: process.execPath }
      for (const schema of ["prisma/sqlite", "prisma/postgres"]) {
        tool("prisma", ["generate", "--schema", schema], { ...quietly, env })
      }
    }
  )

export const buildLibrary = () =>
  unlessFresh(
    { label: "Compiling the library", inputs: [lockfile, "tsconfig.lib.json", "lib"], output: "dist" },
    () => {
      rmSync(join(root, "dist"), { recursive: true, force: true })
      tool("typescript", ["-p", "tsconfig.lib.json"], quietly)
      chmodSync(join(root, "dist/cli/main.js"), 0o755)
    }
  )

const consoleInputs = [
  "app",
  "components",
  "public",
  "lib/api",
  "lib/flow",
  "lib/plan",
  "lib/host/mount.ts",
  lockfile,
  "instrumentation.ts",
  "proxy.ts",
  "next.config.ts",
  "postcss.config.mjs",
  "tsconfig.json"
]

export const buildConsole = () =>
  unlessFresh({ label: "Building the console", inputs: consoleInputs, output: ".next" }, () => {
    tool("next", ["build"], { ...quietly, env: { NODE_ENV: "production" } })
    const links = join(root, ".next/node_modules")
    if (existsSync(links) && readdirSync(links).length > 0) {
      // Packing drops these links, so the route would fail only once installed.
      throw new Error(`The console imports server packages: ${readdirSync(links).join(", ")}. Go through the API.`)
    }
  })

export const build = () => {
  generate()
  buildLibrary()
  buildConsole()
}
