/** Runs a command's code in this process, against the real API, with a terminal of the test's own. */
import { PassThrough, Readable } from "node:stream"
import { onTestFinished, vi } from "vitest"
import { origin, serve, token } from "../../api/test-support/serve.ts"
import { performIn } from "../remote/perform.ts"

/** What the parser gives for flags that are left out. */
const unset = { json: false, limit: 50, status: [], set: [], consent: [], stands: [], undone: [] }

export const serveCommands = async (options) => {
  const box = await serve(options)
  vi.stubGlobal("fetch", box.send)
  onTestFinished(() => void vi.unstubAllGlobals())

  /** `typed` is what a person types at a terminal, and `piped` what comes through a pipe. */
  const command = async (act, input = {}, { typed, piped = "", env } = {}) => {
    const isTTY = typed !== undefined
    const [stdout, stderr] = [new PassThrough(), Object.assign(new PassThrough(), { isTTY })]
    const stdin = Object.assign(Readable.from([Buffer.from(typed ?? piped)]), { isTTY })
    const shell = { stdin, stdout, stderr, env: { SIGNALBOX_URL: origin, SIGNALBOX_TOKEN: token, ...env } }
    const printed = [stdout, stderr].map(async (stream) => (await stream.toArray()).join(""))
    const code = await performIn(shell, act, { ...unset, ...input })
    for (const stream of [stdout, stderr]) stream.end()
    return { code, stdout: await printed[0], stderr: await printed[1] }
  }
  return { ...box, command }
}
