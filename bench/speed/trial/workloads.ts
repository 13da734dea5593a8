/** The workloads that every engine runs. Steps do nothing but give a small value. */
import assert from "node:assert/strict"
import { setTimeout as sleep } from "node:timers/promises"
import { cpuMs, type Figures, percentile, pool, timed } from "./measure.ts"

export interface Contender {
  /** Runs this many steps in a row, and gives their number once the result is stored. */
  chain(steps: number): Promise<unknown>
  /** The same, with all the steps at once. */
  fan(steps: number): Promise<unknown>
  /** Starts a run that waits for a signal. The function that it gives sends 1, and gives the run's result. */
  park(): Promise<() => Promise<unknown>>
  /** Resolves once the runs that `park` began have reached their wait. */
  settled?(): Promise<void>
}

export const parkedRuns = 100_000

export const expect = async (result: Promise<unknown>, wanted: unknown) => assert.equal(await result, wanted)

export const warmUp = async (engine: Contender) => {
  await pool(50, 10, () => expect(engine.chain(3), 3))
  await expect(engine.chain(100), 100)
}

export const workloads = {
  async w1(engine) {
    const { ms, cpu } = await timed(() => expect(engine.chain(100), 100))
    return { w1: 100_000 / ms, w1Cpu: cpu / 100 }
  },

  async w2(engine) {
    const { ms, cpu } = await timed(() => pool(1_000, 100, () => expect(engine.chain(3), 3)))
    return { w2: 1_000_000 / ms, w2Cpu: cpu / 1_000 }
  },

  async w3(engine) {
    const { ms, cpu } = await timed(() => expect(engine.fan(1_000), 1_000))
    return { w3: ms, w3Cpu: cpu / 1_000 }
  },

  async w4(engine) {
    const wakes: Array<() => Promise<unknown>> = []
    await pool(100, 10, async () => wakes.push(await engine.park()))
    await engine.settled?.()
    await sleep(1_500)
    const cpuBefore = cpuMs()
    const times = []
    for (const wake of wakes) {
      // An uneven pause keeps the signals out of step with any engine's polling.
      await sleep(5 + Math.random() * 10)
      times.push((await timed(() => expect(wake(), 1))).ms)
    }
    return { w4p50: percentile(times, 50), w4p99: percentile(times, 99), w4Cpu: (cpuMs() - cpuBefore) / 100 }
  }
} satisfies Record<string, (engine: Contender) => Promise<Figures>>

export type Compared = keyof typeof workloads
