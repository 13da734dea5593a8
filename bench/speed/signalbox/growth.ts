/** What a step costs at one size, and at ten times that size. */
import * as Effect from "effect/Effect"
import { type Figures, pool, timed } from "../trial/measure.ts"
import { expect } from "../trial/workloads.ts"
import { FanThenWait, Loop } from "./flows.ts"
import { open, sendSignal, type Signalbox, untilParked } from "./open.ts"

type Cost = Awaited<ReturnType<typeof timed>>

/** The small size goes first unmeasured, or it would pay for compiling the code and flatter the large one. */
const grow = async (name: string, size: number, costAt: (size: number) => Promise<Cost>): Promise<Figures> => {
  await costAt(size)
  const [small, large] = [await costAt(size), await costAt(10 * size)]
  return {
    [`${name}Small`]: small.ms / size,
    [`${name}SmallCpu`]: small.cpu / size,
    [`${name}Large`]: large.ms / (10 * size),
    [`${name}LargeCpu`]: large.cpu / (10 * size)
  }
}

const wide = (engine: Signalbox) => grow("wide", 1_000, (count) => timed(() => expect(engine.fan(count), count)))

/** A chain is over quickly, so each size is run until 2,700 steps are done. */
const deep = (engine: Signalbox) =>
  grow("deep", 90, async (count) => {
    const runs = 2_700 / count
    const { ms, cpu } = await timed(() => pool(runs, 1, () => expect(engine.chain(count), count)))
    return { ms: ms / runs, cpu: cpu / runs }
  })

const rounds = (engine: Signalbox) =>
  grow("rounds", 1_000, (count) => timed(() => expect(engine.run(Loop.execute({ i: 0, rounds: count })), count)))

/** The run is resumed by another engine than the one that parked it, so all that it knows comes from the record. */
const resume = (database: string) =>
  grow("resume", 1_000, async (count) => {
    const before = open(database)
    const executionId = await before.run(FanThenWait.start({ count }))
    await before.run(untilParked(FanThenWait.poll(executionId)))
    await before.close()

    const after = open(database)
    await expect(after.chain(1), 1)
    const result = Effect.andThen(sendSignal(FanThenWait, executionId), FanThenWait.execute({ count }, { executionId }))
    return timed(() => expect(after.run(result), 1)).finally(after.close)
  })

export const growth = { wide, deep, rounds }
export { resume }
