/** Three workers on one PostgreSQL take orders, while they are killed and frozen and the database crashes. */
import { appendFileSync, watch, writeFileSync } from "node:fs"
import { join } from "node:path"
import { setTimeout } from "node:timers/promises"
import pg from "pg"
import { ApiError } from "../../../api/client.ts"
import { Cluster } from "../../../store/database/test-support/Cluster.ts"
import { type Evidence, readResults } from "./check.ts"
import { Customer } from "./Customer.ts"
import { follow, type Line, outsideVariable } from "./outside.ts"
import { spawnServer, spawnWorker } from "./processes.ts"

export interface Options {
  readonly orders: number
  /** Each is a kill, a freeze past the lease, and a crash of the database. Every second outage outlasts the lease. */
  readonly storms: number
  /** An empty directory, for the workspaces, the outside file and the processes' log. */
  readonly directory: string
  readonly onProgress?: (message: string) => void
}

type Worker = Awaited<ReturnType<typeof spawnWorker>>

const pollMillis = 50
const longOutageMillis = 15_000
/** It only ends a trial that hangs. */
const patienceMillis = 120_000

/** While the database is away, or a decision races a driver, a request may fail. One that succeeds is held to its word. */
const isExcused = (error: unknown) => error instanceof ApiError && [0, 409, 503].includes(error.status)

class Chaos {
  readonly takeovers: Array<number> = []
  /** What frozen workers did outside just after they woke, before they could know that their runs were gone. */
  readonly belated = new Set<Line>()
  readonly workers: Array<Worker> = []
  readonly #outside: string
  readonly #pool: pg.Pool
  readonly lines: () => ReadonlyArray<Line>
  readonly customer: Customer
  /** An unknown outcome may yet happen while the worker that began it is frozen. */
  mayDecide = true

  constructor(
    readonly cluster: Cluster,
    readonly directory: string
  ) {
    this.#outside = join(directory, "outside.jsonl")
    writeFileSync(this.#outside, "")
    this.lines = follow(this.#outside)
    this.customer = new Customer(this.lines, isExcused)
    this.#pool = new pg.Pool({ connectionString: cluster.url, options: "-c search_path=signalbox" })
    this.#pool.on("error", () => undefined)
  }

  command(places: number) {
    const flags = ["--database", this.cluster.url, "--workspaces", this.directory, "--max-active-runs", String(places)]
    const log = (line: string) => appendFileSync(join(this.directory, "processes.log"), `${line}\n`)
    return [[join(import.meta.dirname, "orders.ts"), ...flags], { [outsideVariable]: this.#outside }, log] as const
  }

  async hire(): Promise<void> {
    this.workers.push(await spawnWorker(...this.command(10)))
  }

  async holds(condition: string, ...values: Array<unknown>): Promise<boolean> {
    const asked = this.#pool.query<{ holds: boolean }>(`SELECT ${condition} AS holds`, values)
    return (await asked.catch(() => undefined))?.rows[0]!.holds ?? false
  }

  /** It gives up only if nothing has happened outside for a long time. */
  async until(what: string, isDone: () => boolean | Promise<boolean>): Promise<void> {
    let latest = { lines: this.lines().length, at: Date.now() }
    while (!(await isDone())) {
      await setTimeout(pollMillis)
      if (this.lines().length > latest.lines) latest = { lines: this.lines().length, at: Date.now() }
      if (Date.now() - latest.at > patienceMillis) throw new Error(`Nothing moves, and it is not yet so that ${what}`)
    }
  }

  /** Signals a worker just as it begins a step, and waits until its runs have been taken from it. */
  async strike({ child }: Worker, signal: "SIGKILL" | "SIGSTOP"): Promise<void> {
    const from = this.lines().length
    let struckAt: number | undefined
    const strikeIfBusy = () => {
      const isBusy = this.lines()
        .slice(from)
        .some(({ pid, event }) => pid === child.pid && event === "began")
      if (isBusy && struckAt === undefined && child.kill(signal)) struckAt = performance.now()
    }
    const watcher = watch(this.#outside, strikeIfBusy)
    await this.until("the victim has work", () => struckAt !== undefined).finally(() => watcher.close())
    const isGone = `NOT EXISTS (SELECT 1 FROM "Worker" WHERE "pid" = $1)`
    await this.until("the victim is found dead", () => this.holds(isGone, child.pid))
    this.takeovers.push(performance.now() - struckAt!)
  }

  async freeze(worker: Worker): Promise<void> {
    const { pid } = worker.child
    this.mayDecide = false
    await this.strike(worker, "SIGSTOP")
    // Others must have gone on with its runs before it wakes.
    const taken = this.lines().length
    await this.until("others go on", () => this.lines().length > taken + 100)
    const woken = this.lines().length
    worker.child.kill("SIGCONT")
    const seenAgain = `EXISTS (SELECT 1 FROM "Worker" WHERE "pid" = $1 AND "seenAt" > $2)`
    const later = Date.now() + 1_000
    await this.until("the frozen worker is back", () => this.holds(seenAgain, pid, later))
    for (const line of this.lines().slice(woken)) if (line.pid === pid) this.belated.add(line)
    this.mayDecide = true
  }

  async storm(isLong: boolean): Promise<void> {
    const [killed, frozen] = [this.workers[0]!, this.workers[1]!]
    await Promise.all([this.strike(killed, "SIGKILL"), this.freeze(frozen)])
    this.workers.shift()
    await this.hire()
    await this.cluster.crash()
    if (isLong) await setTimeout(longOutageMillis)
    await this.cluster.resume()
    const from = this.lines().length
    await this.until("work goes on after the outage", () => this.lines().length > from + 100)
  }

  /** Whether a journal has two outcomes for one attempt, or the fleet has left anything behind. */
  async integrity(): Promise<string> {
    const faults = {
      "an attempt has two outcomes": `SELECT 1 FROM "Entry" WHERE "kind" = 'outcome'
        GROUP BY "runNo", "round", "data"::json ->> 'key', "data"::json ->> 'attempt' HAVING count(*) > 1`,
      "an ended run has an owner": `SELECT 1 FROM "Run" WHERE "owner" IS NOT NULL`,
      "a wait is still open": `SELECT 1 FROM "Wait" WHERE "state" = 'open'`
    }
    for (const [fault, found] of Object.entries(faults)) if (!(await this.holds(`NOT EXISTS (${found})`))) return fault
    return "ok"
  }

  close(): Promise<void> {
    return this.#pool.end()
  }
}

export const runChaos = async ({ orders, storms, directory, onProgress }: Options) => {
  const cluster = await Cluster.start({ fsync: true })
  const chaos = new Chaos(cluster, directory)
  const { customer, workers } = chaos
  let server: Awaited<ReturnType<typeof spawnServer>> | undefined
  let isOver = false
  try {
    // All four migrate the empty database at once. The console has one place, so the workers get nearly everything.
    const starting = [
      spawnServer(...chaos.command(1)).then((made) => void (server = made)),
      ...[1, 2, 3].map(() => chaos.hire())
    ]
    await Promise.allSettled(starting)
    await Promise.all(starting)
    const { api } = server!

    let hasCalmed = false
    const duties = [
      () => (!hasCalmed || customer.started.length < orders ? customer.start(api) : undefined),
      () => customer.answer(api),
      () => customer.settle(api, () => chaos.mayDecide)
    ].map(async (duty) => {
      while (!isOver) await Promise.all([duty()?.catch(customer.unlessExcused), setTimeout(pollMillis)])
    })
    const weather = async () => {
      for (let storm = 1; storm <= storms; storm++) {
        await chaos.until("orders come in", () => customer.started.length >= (orders * (storm - 1)) / storms)
        await chaos.storm(storm % 2 === 0)
        onProgress?.(`${storm} of ${storms} storms, ${customer.started.length} orders`)
      }
      hasCalmed = true
      const allEnded = `NOT EXISTS (SELECT 1 FROM "Run" WHERE "finishedAt" IS NULL)`
      await chaos.until("every run has ended", () => customer.started.length >= orders && chaos.holds(allEnded))
      isOver = true
      await Promise.all(duties)
      await chaos.until("every run has ended", () => chaos.holds(allEnded))
    }
    await Promise.all([weather(), ...duties])

    const { started, answered, decided } = customer
    const evidence: Evidence = {
      ...(await readResults(api)),
      started,
      answered,
      lines: chaos.lines(),
      belated: chaos.belated,
      integrity: await chaos.integrity()
    }
    return { evidence, decided, takeovers: chaos.takeovers }
  } finally {
    isOver = true
    const processes = [...workers, ...(server ? [server] : [])]
    for (const { child } of processes) child.kill("SIGKILL")
    await Promise.all(processes.map(({ ended }) => ended))
    await chaos.close()
    await cluster.remove()
  }
}
