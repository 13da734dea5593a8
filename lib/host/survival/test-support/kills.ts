/** Kills a loaded `signalbox start` again and again, lets its runs finish, and gathers the evidence. */
import * as Effect from "effect/Effect"
import * as Random from "effect/Random"
import { spawn } from "node:child_process"
import { randomUUID } from "node:crypto"
import { once } from "node:events"
import { watch, writeFileSync } from "node:fs"
import { join } from "node:path"
import { createInterface } from "node:readline"
import { setTimeout } from "node:timers/promises"
import { type Client, makeClient, type RunSummary } from "../../../api/client.ts"
import { hasEnded } from "../../../store/entries.ts"
import { packageRoot } from "../../installation.ts"
import type { Evidence } from "./check.ts"
import { Customer, unlessDead } from "./Customer.ts"
import { follow, outsideVariable } from "./outside.ts"
import { query } from "./query.ts"

/** A server is killed once this many more lines have been written outside, or this many requests acknowledged. */
interface Moment {
  readonly after: "lines" | "acknowledgements"
  readonly count: number
}

const moment = Effect.gen(function* (): Effect.fn.Return<Moment> {
  const kind = yield* Random.nextIntBetween(1, 10)
  if (kind <= 3) return { after: "acknowledgements", count: yield* Random.nextIntBetween(1, 50) }
  // Some kills land while the runs of the last one are still being taken up.
  return { after: "lines", count: yield* Random.nextIntBetween(1, kind <= 5 ? 20 : 600) }
})

const pollMillis = 20
/** It only ends a trial that hangs. */
const patienceMillis = 60_000

const boot = async (database: string, outside: string) => {
  const token = randomUUID()
  const flows = join(import.meta.dirname, "orders.ts")
  const flags = ["--host", "127.0.0.1", "--port", "0", "--database", `file:${database}`]
  const child = spawn(process.execPath, [join(packageRoot, "dist/cli/main.js"), "start", flows, ...flags], {
    env: { NODE_ENV: "production", SIGNALBOX_ADMIN_TOKEN: token, [outsideVariable]: outside },
    stdio: ["ignore", "pipe", "inherit"]
  })
  const ended = once(child, "exit")
  for await (const line of createInterface(child.stdout)) {
    const baseUrl = /^Signalbox is running at (\S+)$/.exec(line)?.[1]
    if (baseUrl === undefined) continue
    child.stdout.resume()
    return { child, ended, api: makeClient({ baseUrl, token }) }
  }
  throw new Error("The server ended before it was ready")
}

const listRuns = async (api: Client, cursor?: string): Promise<ReadonlyArray<RunSummary>> => {
  const { items, nextCursor } = await api.listRuns({ limit: 1_000, cursor })
  return nextCursor === null ? items : [...items, ...(await listRuns(api, nextCursor))]
}

export interface Options {
  readonly kills: number
  readonly seed: number
  /** An empty directory, for the database and the outside file. */
  readonly directory: string
  readonly onKill?: (kills: number) => void
}

export const runKills = async ({ kills, seed, directory, onKill }: Options) => {
  const [database, outside] = [join(directory, "signalbox.db"), join(directory, "outside.jsonl")]
  writeFileSync(outside, "")
  const readOutside = follow(outside)
  const customer = new Customer(readOutside)
  const progress = {
    lines: () => readOutside().length,
    acknowledgements: () => customer.started.length + customer.answered.length
  }

  /** Repeats `work` until `isDone`, or until nothing has happened outside for too long. */
  const repeat = async (work: () => Promise<void>, isDone: () => boolean | Promise<boolean>) => {
    let latest = { lines: progress.lines(), at: Date.now() }
    while (!(await isDone()) && Date.now() - latest.at < patienceMillis) {
      await work().catch(unlessDead)
      await setTimeout(pollMillis)
      if (progress.lines() > latest.lines) latest = { lines: progress.lines(), at: Date.now() }
    }
  }

  const liveUntil = async ({ after, count }: Moment) => {
    const { child, ended, api } = await boot(database, outside)
    const target = progress[after]() + count
    const killIfDue = () => progress[after]() >= target && child.kill("SIGKILL")
    const watcher = watch(outside, killIfDue)
    customer.on("acknowledged", killIfDue)
    try {
      const duties = ["start", "answer", "settle"] as const
      const isOver = () => child.killed || child.exitCode !== null || child.signalCode !== null
      await Promise.all(duties.map((duty) => repeat(() => customer[duty](api), isOver)))
      if (!child.killed) throw new Error(isOver() ? "The server died by itself" : "The server stopped making progress")
    } finally {
      watcher.close()
      customer.off("acknowledged", killIfDue)
      child.kill("SIGKILL")
      await ended
    }
  }

  const finish = async () => {
    const { child, ended, api } = await boot(database, outside)
    try {
      await repeat(
        () => customer.answer(api).then(() => customer.settle(api)),
        async () => (await listRuns(api)).every(({ status }) => hasEnded(status))
      )
      const runs = await listRuns(api)
      const results: Record<string, Evidence["results"][string]> = {}
      for (const { id, parentId } of runs) {
        if (parentId === undefined) results[id] = (await api.getRun(id)).result as Evidence["results"][string]
      }
      return { runs, results }
    } finally {
      child.kill("SIGTERM")
      await ended
    }
  }

  const moments = Effect.runSync(Random.withSeed(Effect.replicateEffect(moment, kills), seed))
  for (const [index, next] of moments.entries()) {
    await liveUntil(next)
    onKill?.(index + 1)
  }
  const shown = await finish()
  const integrity = query(database, "PRAGMA integrity_check").flat().join("; ")
  const { started, answered, decided } = customer
  const evidence: Evidence = { ...shown, started, answered, lines: readOutside(), integrity }
  const cutOff = evidence.lines.reduce((open, { event }) => open + (event === "began" ? 1 : -1), 0)
  return { evidence, decided, cutOff }
}
