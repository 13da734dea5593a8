import { type ChildProcess, spawn } from "node:child_process"
import { randomUUID } from "node:crypto"
import { once } from "node:events"
import { mkdtempSync, rmSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { type Client, makeClient } from "../../lib/api/client.ts"

const root = join(import.meta.dirname, "../..")
const inherited = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => !name.startsWith("SIGNALBOX_"))
) as NodeJS.ProcessEnv

export const demoFlows = join(root, "examples/flows.ts")
export const testFlows = join(root, "e2e/support/flows.ts")

/** The built `signalbox start` on a throw-away database. It takes a free loopback port, and keeps it over restarts. */
export class Server {
  readonly directory = mkdtempSync(join(tmpdir(), "signalbox-e2e-"))
  readonly token = randomUUID()
  database = `file:${join(this.directory, "signalbox.db")}`
  origin = ""
  api!: Client
  private child: ChildProcess | undefined
  private output = ""

  async start(flowsFile: string, settings: Record<string, string> = {}, mode: "start" | "dev" = "start") {
    const port = this.origin ? new URL(this.origin).port : "0"
    const { database } = this
    const command = [join(root, "dist/cli/main.js"), mode, flowsFile, "--port", port, "--database", database]
    const env = { ...inherited, ...settings, SIGNALBOX_ADMIN_TOKEN: this.token, SIGNALBOX_DEMO_DIR: this.directory }
    const child = spawn(process.execPath, command, { cwd: this.directory, env })
    this.child = child
    this.output = ""
    for (const stream of [child.stdout, child.stderr]) {
      stream.setEncoding("utf8").on("data", (text: string) => (this.output += text))
    }
    this.origin = await this.printed(/running at (\S+)\n/)
    this.api = makeClient({ baseUrl: this.origin, token: this.token })
  }

  /** The one-time sign-in link that this start printed. */
  link() {
    return this.printed(/(http\S+\/api\/auth\/link\S+)\n/)
  }

  /** `kill -9` */
  async kill() {
    if (!this.isRunning()) return
    const closed = once(this.child!, "close")
    this.child!.kill("SIGKILL")
    await closed
  }

  async dispose() {
    await this.kill()
    rmSync(this.directory, { recursive: true, force: true })
  }

  private isRunning() {
    return this.child?.exitCode === null && this.child.signalCode === null
  }

  private async printed(pattern: RegExp) {
    while (!pattern.test(this.output)) {
      if (!this.isRunning()) throw new Error(`The server ended without printing ${pattern}:\n${this.output}`)
      await Promise.race([once(this.child!.stdout!, "data"), once(this.child!, "close")])
    }
    return pattern.exec(this.output)![1]!
  }
}
