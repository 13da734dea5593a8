/** Plays each seed's scenario in peace, and then with a crash on each side of each of its commits. */
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as References from "effect/References"
import * as TestClock from "effect/testing/TestClock"
import { mkdtempSync, rmSync } from "node:fs"
import { tmpdir } from "node:os"
import { join } from "node:path"
import { Database, layerMemoryDatabase, type PrismaClient } from "../../../store/database/Database.ts"
import { atCommit, atEveryCommit, type Killer, nobody } from "./killers.ts"
import type { Fate } from "./Life.ts"
import { scenarioOf } from "./scenario.ts"
import { Trial } from "./Trial.ts"

export interface Tally {
  trials: number
  crashes: number
  commits: number
  steps: number
}

export interface Options {
  /** Gives each crash a trial of its own, which is slower. Otherwise one trial has all the crashes of a side. */
  readonly apart?: boolean | undefined
  readonly sabotage?: Fate["sabotage"]
  /** Hears of each broken promise. Without it the first one ends the sweep. */
  readonly onFailure?: ((error: Error) => void) | undefined
}

const quietClock = Layer.merge(TestClock.layer(), Layer.succeed(References.MinimumLogLevel, "None"))

const describeStore = async (client: PrismaClient) => {
  const runs = await client.run.findMany({ select: { no: true, flow: true, status: true, round: true, crashes: true } })
  const entries = await client.entry.findMany({
    select: { runNo: true, round: true, kind: true, data: true, exit: true }
  })
  const waits = await client.wait.findMany({
    select: { runNo: true, name: true, state: true, reason: true, dueAt: true }
  })
  const rows = [...runs, ...entries, ...waits, ...(await client.quarantine.findMany())]
  return rows
    .map((row) =>
      Object.values(row)
        .join(" ")
        .replace(/(?<=[\da-f]{6})[\da-f]{58}/g, "")
        .slice(0, 300)
    )
    .join("\n")
}

const sweep = Effect.fnUntraced(function* (
  seeds: Iterable<number>,
  { apart, sabotage, onFailure }: Options,
  directory: string
) {
  const { client } = yield* Database
  const tables = yield* Effect.promise(
    () =>
      client.$queryRaw<
        Array<{ name: string }>
      >`SELECT name FROM sqlite_schema WHERE type = 'table' AND name NOT LIKE 'RunSearch%'`
  )
  const tally: Tally = { trials: 0, crashes: 0, commits: 0, steps: 0 }

  const play = Effect.fnUntraced(function* (seed: number, killer: Killer) {
    for (const { name: table } of tables)
      yield* Effect.promise(() => client.$executeRawUnsafe(`DELETE FROM "${table}"`))
    const base = Context.add(yield* Layer.build(Layer.fresh(quietClock)), Database, { client, directory })
    yield* Effect.setContext(TestClock.setTime(1_000_000), base)
    const trial = new Trial(base, client, scenarioOf(seed), seed, killer, sabotage)
    yield* Effect.promise(() =>
      trial.play().catch(async ({ message }: Error) => {
        const failure = new Error(`Seed ${seed}, ${killer.description}: ${message}`, {
          cause: await describeStore(client)
        })
        if (!onFailure) throw failure
        onFailure(failure)
      })
    )
    tally.trials++
    tally.crashes += trial.crashes
    tally.commits += trial.commits
    tally.steps += trial.witness.calls.length
    return trial
  }, Effect.scoped)

  for (const seed of seeds) {
    const { commits, scenario } = yield* play(seed, nobody)
    for (const side of ["before", "after"] as const) {
      if (!apart) yield* play(seed, atEveryCommit(side))
      else
        for (let commit = 1; commit <= commits; commit++)
          yield* play(seed, atCommit(commit, side, scenario.secondCrash))
    }
  }
  return tally
})

/** Rejects at the first broken promise, with the seed and the crash that show it. */
export const simulate = async (seeds: Iterable<number>, options: Options = {}): Promise<Tally> => {
  const directory = mkdtempSync(join(tmpdir(), "signalbox-simulation-"))
  try {
    return await Effect.runPromise(Effect.provide(sweep(seeds, options, directory), layerMemoryDatabase))
  } finally {
    rmSync(directory, { recursive: true, force: true })
  }
}
