/** Kills a loaded `signalbox start` again and again, lets its runs finish, and gathers the evidence. */
import * as Effect from "effect/Effect"
import * as Random from "effect/Random"
import { watch, writeFileSync } from "node:fs"
import { join } from "node:path"
import { setTimeout } from "node:timers/promises"
import { hasEnded } from "../../../store/entries.ts"
import { type Evidence, readResults } from "./check.ts"
import { Customer } from "./Customer.ts"
import { follow, outsideVariable } from "./outside.ts"
import { listRuns, spawnServer } from "./processes.ts"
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

const boot = (database: string, outside: string) =>
  spawnServer([join(import.meta.dirname, "orders.ts"), "--database", `file:${database}`], {
    [outsideVariable]: outside
  })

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
      await work().catch(customer.unlessExcused)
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
      return await readResults(api)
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
  return { evidence, decided }
}
