/** Runs the project's tools. It uses only Node, since it must work before anything is installed. */
import { spawn, spawnSync } from "node:child_process"
import { once } from "node:events"
import { readFileSync } from "node:fs"
import { dirname, join } from "node:path"
import { fileURLToPath } from "node:url"

export const root = fileURLToPath(new URL("../..", import.meta.url))

/** @typedef {Omit<import("node:child_process").SpawnSyncOptions, "env"> & { env?: Record<string, string> }} Options */

const noTelemetry = { NEXT_TELEMETRY_DISABLED: "1", CHECKPOINT_DISABLE: "1" }

/**
 * @param {string} program
 * @param {ReadonlyArray<string>} args
 * @param {Options} [options]
 */
const attempt = (program, args, options = {}) => {
  const env = { ...process.env, ...noTelemetry, ...options.env }
  return spawnSync(program, args, { cwd: root, stdio: "inherit", ...options, env })
}

/**
 * Runs a program to its end, and says whether it succeeded.
 * @param {Parameters<typeof attempt>} command
 */
export const succeeds = (...command) => attempt(...command).status === 0

/**
 * Runs a program to its end, and ends this process too if it fails.
 * @param {string} program
 * @param {ReadonlyArray<string>} args
 * @param {Options} [options]
 */
export const run = (program, args, options) => {
  const result = attempt(program, args, options)
  if (result.status === 0) return
  for (const output of [result.stdout, result.stderr]) if (output) process.stderr.write(output)
  console.error(`Failed: ${[program, ...args].join(" ")}${result.error ? ` (${result.error.message})` : ""}`)
  process.exit(result.status ?? 1)
}

/** @param {string} packageName */
const commandOf = (packageName) => {
  const manifest = join(root, "node_modules", packageName, "package.json")
  /** @type {{ bin: string | Record<string, string> }} */
  const { bin } = JSON.parse(readFileSync(manifest, "utf8"))
  const [entry = ""] = typeof bin === "string" ? [bin] : Object.values(bin)
  return join(dirname(manifest), entry)
}

/**
 * Runs the command of an installed package with this Node.
 * @param {string} packageName
 * @param {ReadonlyArray<string>} args
 * @param {Options} [options]
 */
export const tool = (packageName, args, options) => run(process.execPath, [commandOf(packageName), ...args], options)

/**
 * Runs such a command beside others. Its output is held back, so that it does not mix with theirs.
 * @param {string} packageName
 * @param {ReadonlyArray<string>} args
 * @param {Record<string, string>} env
 */
export const toolAside = async (packageName, args, env) => {
  const child = spawn(process.execPath, [commandOf(packageName), ...args], {
    cwd: root,
    stdio: ["ignore", "pipe", "pipe"],
    env: { ...process.env, ...noTelemetry, ...env }
  })
  /** @type {Array<Buffer>} */
  const chunks = []
  for (const stream of [child.stdout, child.stderr]) stream.on("data", (chunk) => chunks.push(chunk))
  await once(child, "close")
  return { passed: child.exitCode === 0, output: Buffer.concat(chunks) }
}
