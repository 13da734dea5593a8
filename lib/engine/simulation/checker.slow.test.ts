import * as Effect from "effect/Effect"
import { afterEach, describe, expect, it, vi } from "vitest"
import { News } from "../../store/write/changes.ts"
import { RoundQuestions } from "../runtime/questions/RoundQuestions.ts"
import { Nodes } from "../runtime/round/Nodes.ts"
import { partsOf, scenarioOf } from "./test-support/scenario.ts"
import { simulate } from "./test-support/simulate.ts"

const broken = vi.hoisted(() => ({ guard: false, wakeUp: false, repeats: false, wording: false }))

vi.mock("../../flow/Action/inline.ts", async (original) => {
  const real = await original()
  return { ...real, mustNotRepeat: (action) => !broken.guard && real.mustNotRepeat(action) }
})
vi.mock("../runtime/round/checkRecord.ts", async (original) => {
  const real = await original()
  return { ...real, checkRecord: (round) => (broken.guard ? [] : real.checkRecord(round)) }
})
vi.mock("../../store/write/completeWaits.ts", async (original) => {
  const real = await original()
  const deaf = (sql) => ({
    $queryRawUnsafe: (text, ...more) => (text.includes('UPDATE "Run"') ? [] : sql.$queryRawUnsafe(text, ...more))
  })
  return { ...real, completeWaits: (sql, ...more) => real.completeWaits(broken.wakeUp ? deaf(sql) : sql, ...more) }
})
vi.mock("../runtime/repeats/repeatGuard.ts", async (original) => {
  const real = await original()
  return { ...real, findRepeat: (dispatch) => (broken.repeats ? Effect.undefined : real.findRepeat(dispatch)) }
})
vi.mock("../runtime/questions/guard.ts", async (original) => {
  const real = await original()
  const holdIrreversibleStep = (...given) =>
    broken.wording ? Effect.succeed(false) : real.holdIrreversibleStep(...given)
  return { ...real, holdIrreversibleStep }
})

afterEach(() => {
  for (const part of Object.keys(broken)) broken[part] = false
  vi.restoreAllMocks()
})

const seeds = (first, count) => Array.from({ length: count }, (_, offset) => first + offset)

/** The first seeds whose scenario has what a planted bug needs. */
const seedsWith = (isWanted) =>
  seeds(0, 2_000)
    .filter((seed) => isWanted(scenarioOf(seed)))
    .slice(0, 40)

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
      /ran twice without a key|without a person's consent|not on record/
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

  it.each(["call moved", "reordered"])(
    "catches an engine that lets a payment repeat after the deploy: %s",
    async (kind) => {
      broken.repeats = true
      await expect(simulate(seedsWith(({ deploy }) => deploy === kind))).rejects.toThrow(/without a person's consent/)
    }
  )

  it("catches an engine that gives all questions of a name one answer", async () => {
    // The check of the wording would stop some of these by itself.
    broken.wording = true
    vi.spyOn(RoundQuestions.prototype, "addressFor").mockReturnValue("Approve")
    const asksTwice = ({ flow, deploy }) =>
      deploy === "same" && [...partsOf(flow)].filter(({ pattern }) => pattern === "approval").length > 1
    await expect(simulate(seedsWith(asksTwice))).rejects.toThrow(/an answer to another question/)
  })

  it("catches an engine that pays a new amount on the answer to the old one", async () => {
    broken.wording = true
    await expect(simulate(seedsWith(({ deploy }) => deploy === "other amount"))).rejects.toThrow(
      /an answer to another question/
    )
  })

  it("catches an engine that asks a predicate again", async () => {
    const takeGraph = Reflect.get(Nodes.prototype, "takeGraph")
    vi.spyOn(Nodes.prototype, "takeGraph").mockImplementation(function (graph) {
      this.options.keepsArms = false
      return takeGraph.call(this, graph)
    })
    const isFickle = ({ flow }) => [...partsOf(flow)].some(({ pattern }) => pattern === "fickle branch")
    await expect(simulate(seedsWith(isFickle))).rejects.toThrow(
      /without a person's consent|Unchanged code was found not to fit/
    )
  })

  it("makes the same commits each time that it plays a seed", async () => {
    expect(await simulate(seeds(0, 2))).toEqual(await simulate(seeds(0, 2)))
  })
})
