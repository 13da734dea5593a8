/** A throw-away PostgreSQL on loopback. */
import { type ChildProcess, execFileSync, spawn } from "node:child_process"
import { once } from "node:events"
import { chownSync, mkdtempSync, rmSync, writeFileSync } from "node:fs"
import { type AddressInfo, createServer } from "node:net"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { findPostgres } from "../../../../scripts/support/postgres.js"

/** PostgreSQL refuses to run as root. */
const idOfNobody = (flag: string) => Number(execFileSync("id", [flag, "nobody"], { encoding: "utf8" }))
const account = () => (process.getuid?.() === 0 ? { uid: idOfNobody("-u"), gid: idOfNobody("-g") } : undefined)

const freePort = async () => {
  const probe = createServer().listen(0, "127.0.0.1")
  await once(probe, "listening")
  const { port } = probe.address() as AddressInfo
  await new Promise((resolve) => probe.close(resolve))
  return port
}

export class Cluster {
  readonly #programs = findPostgres()
  readonly #directory = mkdtempSync(join(tmpdir(), "signalbox-postgres-"))
  readonly #as = { ...account(), cwd: this.#directory }
  #server: ChildProcess | undefined

  private constructor(
    readonly port: number,
    readonly settings: Record<string, string>,
    readonly password: string = crypto.randomUUID()
  ) {}

  /** Its role owns one database, may make more, and is no superuser. Without `fsync` it survives being killed, but not a power cut. */
  static async start({ fsync = false } = {}): Promise<Cluster> {
    const cluster = new Cluster(await freePort(), { fsync: String(fsync) })
    cluster.#create()
    await cluster.resume()
    return cluster
  }

  get url(): string {
    return `postgres://tester:${this.password}@127.0.0.1:${this.port}/tests`
  }

  async resume(): Promise<void> {
    const settings = {
      listen_addresses: "127.0.0.1",
      port: String(this.port),
      unix_socket_directories: "",
      max_connections: "300",
      // No test may depend on the database's zone.
      timezone: "Asia/Kathmandu",
      ...this.settings
    }
    const flags = Object.entries(settings).map(([name, value]) => `--${name}=${value}`)
    const server = spawn(join(this.#programs, "postgres"), ["-D", this.#directory, ...flags], {
      ...this.#as,
      stdio: ["ignore", "ignore", "pipe"]
    })
    this.#server = server
    let log: string | undefined = ""
    await new Promise<void>((resolve, reject) => {
      server.on("exit", () => reject(new Error(`PostgreSQL did not start:\n${log}`)))
      server.stderr.setEncoding("utf8").on("data", (text: string) => {
        if (log === undefined || !(log += text).includes("ready to accept connections")) return
        log = undefined
        resolve()
      })
    })
  }

  /** Stops at once and with no checkpoint, so that the next start recovers as after a crash. */
  async crash(): Promise<void> {
    const server = this.#server
    if (server?.exitCode !== null || !server.kill("SIGQUIT")) return
    await once(server, "exit")
  }

  /** Shuts down in order, with a checkpoint. */
  async stop(): Promise<void> {
    this.#server!.kill("SIGINT")
    await once(this.#server!, "exit")
  }

  /** A base backup of the running server, as a cluster that can take its place. `recovers` starts it on a new timeline. */
  backUp({ recovers = false } = {}): Cluster {
    const backup = this.#twin()
    const source = `postgres://copier:${this.password}@127.0.0.1:${this.port}`
    backup.#run(join(this.#programs, "pg_basebackup"), [
      "-d",
      source,
      "-D",
      backup.#directory,
      "-c",
      "fast",
      "--no-sync"
    ])
    return recovers ? backup.#recovering() : backup
  }

  /** A copy of the stopped server's directory. With `recovers` it is like a promoted standby that had every commit. */
  copy({ recovers = false } = {}): Cluster {
    const copy = this.#twin()
    copy.#run("cp", ["-a", `${this.#directory}/.`, copy.#directory])
    return recovers ? copy.#recovering() : copy
  }

  async remove(): Promise<void> {
    await this.crash()
    rmSync(this.#directory, { recursive: true, force: true })
  }

  #twin(): Cluster {
    return new Cluster(this.port, { ...this.settings }, this.password)
  }

  #recovering(): this {
    writeFileSync(join(this.#directory, "recovery.signal"), "")
    this.settings["restore_command"] = "false"
    return this
  }

  #run(program: string, flags: ReadonlyArray<string>, input?: string): void {
    const { uid, gid } = this.#as
    if (uid !== undefined) chownSync(this.#directory, uid, gid!)
    execFileSync(program, flags, { ...this.#as, input, stdio: "pipe" })
  }

  #create(): void {
    const run = (program: string, flags: ReadonlyArray<string>, input?: string) =>
      this.#run(join(this.#programs, program), flags, input)
    run("initdb", ["-D", this.#directory, "-U", "postgres", "--auth-host=md5", "--no-sync", "-E", "UTF8", "--locale=C"])
    // MD5 spares every connection the thousands of hashes that SCRAM takes.
    const setUp = `SET password_encryption = 'md5'\nCREATE ROLE tester CREATEDB LOGIN PASSWORD '${this.password}'\nCREATE ROLE copier REPLICATION LOGIN PASSWORD '${this.password}'\nCREATE DATABASE tests OWNER tester\n`
    run("postgres", ["--single", "-F", "-D", this.#directory, "postgres"], setUp)
  }
}
