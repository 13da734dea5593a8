/** The built command, as a child process. */
import { spawn } from "node:child_process"
import { randomUUID } from "node:crypto"
import { once } from "node:events"
import { join } from "node:path"
import { createInterface } from "node:readline"
import { type Client, makeClient, type RunSummary } from "../../../api/client.ts"
import { packageRoot } from "../../installation.ts"

type Environment = Readonly<Record<string, string>>

/** Resolves once it prints a line that matches `ready`. `log` gets every line, and by default those of errors show. */
const spawnCommand = async (
  args: ReadonlyArray<string>,
  env: Environment,
  ready: RegExp,
  log?: (line: string) => void
) => {
  const child = spawn(process.execPath, [join(packageRoot, "dist/cli/main.js"), ...args], {
    env: { NODE_ENV: "production", ...env },
    stdio: ["ignore", "pipe", "pipe"]
  })
  const ended = once(child, "exit")
  createInterface(child.stderr).on("line", log ?? console.error)
  const match = await new Promise<RegExpExecArray>((resolve, reject) => {
    void ended.then(() => reject(new Error(`signalbox ${args[0]} ended before it was ready`)))
    createInterface(child.stdout).on("line", (line) => {
      log?.(line)
      const found = ready.exec(line)
      if (found) resolve(found)
    })
  })
  return { child, ended, match }
}

export const spawnWorker = (args: ReadonlyArray<string>, env: Environment, log?: (line: string) => void) =>
  spawnCommand(["worker", ...args], env, /^Signalbox worker is running/, log)

export const spawnServer = async (args: ReadonlyArray<string>, env: Environment, log?: (line: string) => void) => {
  const token = randomUUID()
  const command = ["start", ...args, "--host", "127.0.0.1", "--port", "0"]
  const server = await spawnCommand(
    command,
    { ...env, SIGNALBOX_ADMIN_TOKEN: token },
    /^Signalbox is running at (\S+)$/,
    log
  )
  return { ...server, api: makeClient({ baseUrl: server.match[1]!, token }) }
}

export const listRuns = async (api: Client, cursor?: string): Promise<ReadonlyArray<RunSummary>> => {
  const { items, nextCursor } = await api.listRuns({ limit: 1_000, cursor })
  return nextCursor === null ? items : [...items, ...(await listRuns(api, nextCursor))]
}
