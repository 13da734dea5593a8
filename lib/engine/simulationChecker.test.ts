import { afterEach, describe, expect, it, vi } from "vitest"
import { News } from "../store/write/changes.ts"
import { simulate } from "./test-support/simulation/simulate.ts"

const broken = vi.hoisted(() => ({ guard: false, wakeUp: false }))

vi.mock("../flow/Action/inline.ts", async (original) => {
  const real = await original()
  return { ...real, mustNotRepeat: (action) => !broken.guard && real.mustNotRepeat(action) }
})
vi.mock("./round/evidence.ts", async (original) => {
  const real = await original()
  return { ...real, examine: (round) => (broken.guard ? [] : real.examine(round)) }
})
vi.mock("../store/write/wake.ts", async (original) => {
  const real = await original()
  const deaf = (sql) => ({
    $queryRawUnsafe: (text, ...more) => (text.includes('UPDATE "Run"') ? [] : sql.$queryRawUnsafe(text, ...more))
  })
  return { ...real, completeWaits: (sql, ...more) => real.completeWaits(broken.wakeUp ? deaf(sql) : sql, ...more) }
})

afterEach(() => void Object.assign(broken, { guard: false, wakeUp: false }))

const seeds = (first, count) => Array.from({ length: count }, (_, offset) => first + offset)

/** Says yes to entries and plans at once, and writes them with the next commit. */
const acknowledgeEarly = (commit) => {
  const owed = []
  return async (batch) => {
    if (owed.length > 0 || batch.some(({ _tag }) => _tag !== "Append" && _tag !== "PutPlan"))
      return commit([...owed.splice(0), ...batch])
    owed.push(...batch)
    return { results: new Map(batch.map((change) => [change, true])), news: new News() }
  }
}

describe("the simulation's checker", () => {
  it("catches an engine that acknowledges before it commits", async () => {
    await expect(simulate(seeds(0, 50), { sabotage: acknowledgeEarly })).rejects.toThrow(
      /ran twice without a key|not on record/
    )
  })

  it("catches an engine that skips the guard on irreversible steps", async () => {
    broken.guard = true
    await expect(simulate(seeds(0, 50))).rejects.toThrow(/ran twice without a key/)
  })

  it("catches an engine that drops a wake-up, and the seed that it names shows it again", async () => {
    broken.wakeUp = true
    const { message } = await simulate(seeds(0, 50)).catch((error) => error)
    expect(message).toMatch(/parked, and shows no reason|cannot come/)
    await expect(simulate([Number(/Seed (\d+)/.exec(message)[1])])).rejects.toThrow(message)
  })

  it("makes the same commits each time that it plays a seed", async () => {
    expect(await simulate(seeds(0, 2))).toEqual(await simulate(seeds(0, 2)))
  })
})
