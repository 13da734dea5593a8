import { spawn } from "node:child_process"
import { once } from "node:events"
import { createServer, type ServerResponse } from "node:http"
import type { AddressInfo } from "node:net"
import { join } from "node:path"
import { expect, onTestFinished } from "vitest"
import { makeClient } from "../../api/client.ts"
import { scratchFile } from "../../store/database/test-support/databases.ts"
import { packageRoot } from "../installation.ts"

export const token = "a-token-for-these-tests"
export const asAdmin = { authorization: `Bearer ${token}` }
export const flowsFile = join(import.meta.dirname, "flows.ts")
export const signalbox = [process.execPath, join(packageRoot, "dist/cli/main.js")]

const inherited = Object.entries(process.env).filter(([name]) => !/^(SIGNALBOX_|VITEST|NODE_ENV$|TEST$)/.test(name))

/** The environment of a user's shell, without the test runner's marks or anyone's Signalbox settings. */
export const plainEnv = Object.fromEntries(inherited) as NodeJS.ProcessEnv

interface Options {
  readonly cwd?: string
  readonly env?: Record<string, string>
}

/** Runs a command on a free port and a database of its own. It is killed with its children when the test ends. */
export const launch = ([program, ...args]: ReadonlyArray<string>, { cwd = packageRoot, env }: Options = {}) => {
  const settings = {
    SIGNALBOX_PORT: "0",
    SIGNALBOX_ADMIN_TOKEN: token,
    SIGNALBOX_DATABASE_URL: `file:${scratchFile()}`
  }
  const child = spawn(program!, args, { cwd, env: { ...plainEnv, ...settings, ...env }, detached: true })
  const output = { stdout: "", stderr: "" }
  child.stdout.setEncoding("utf8").on("data", (text) => (output.stdout += text))
  child.stderr.setEncoding("utf8").on("data", (text) => (output.stderr += text))

  let running = true
  const ended = once(child, "close").then(([code]) => {
    running = false
    return { code, ...output }
  })
  onTestFinished(async () => {
    if (running) process.kill(-child.pid!, "SIGKILL")
    await ended
  })

  const printed = async (pattern: RegExp, stream: keyof typeof output = "stdout") => {
    while (!pattern.test(output[stream])) {
      if (!running) throw new Error(`It ended without printing ${pattern}:\n${output.stdout}${output.stderr}`)
      await Promise.race([once(child[stream], "data"), ended])
    }
    return pattern.exec(output[stream])![1]!
  }
  return { child, ended, printed }
}

/** Launches a server and waits until it is ready. */
export const serve = async (command: ReadonlyArray<string>, options?: Options) => {
  const server = launch(command, options)
  const origin = await server.printed(/Signalbox is running at (\S+)\n/)
  const api = makeClient({ baseUrl: origin, token })
  const resultOf = async (id: string) => {
    await expect.poll(() => api.getRun(id), { timeout: 30_000 }).toMatchObject({ status: "completed" })
    return (await api.getRun(id)).result
  }
  const run = async (flow: string, text: string, id?: string) =>
    resultOf((await api.startRun({ flow, payload: { text }, id })).id)
  return { ...server, origin, api, resultOf, run }
}

/** A server of the test's own, for actions to call. `nextRequest` gives the response to the next one, still open. */
export const upstream = async () => {
  const server = createServer().listen(0, "127.0.0.1")
  await once(server, "listening")
  onTestFinished(() => server.close().closeAllConnections())
  const { port } = server.address() as AddressInfo
  const nextRequest = async (): Promise<ServerResponse> => (await once(server, "request"))[1]
  return { server, port, url: `http://127.0.0.1:${port}`, nextRequest }
}
