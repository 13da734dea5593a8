import * as Effect from "effect/Effect"
import * as Latch from "effect/Latch"
import { describe, expect, it } from "vitest"
import { Sleep } from "../../flow/index.ts"
import { Node } from "../../plan/index.ts"
import { flowOf, makeSteps } from "../test-support/steps.ts"
import { makeWorld, operator } from "../test-support/world.ts"

const maxActiveRuns = 50

/** A flow whose last step waits at a gate, with two counts of the runs driven at once: by the steps, and on disk. */
const scene = async (build) => {
  const world = await makeWorld()
  const steps = makeSteps()
  const [gate, full] = [Latch.makeUnsafe(), Latch.makeUnsafe()]
  const most = { inStep: 0, owned: 0 }
  let inStep = 0
  const body = Effect.gen(function* () {
    most.inStep = Math.max(most.inStep, ++inStep)
    if (inStep === maxActiveRuns) yield* full.open
    yield* gate.await
    inStep--
  })
  const work = steps.step("work", {}, body)
  const flows = steps.layer(flowOf(() => build(work())))
  const intercept = (commit) => async (batch) => {
    const committed = await commit(batch)
    most.owned = Math.max(most.owned, await world.client.run.count({ where: { owner: { not: null } } }))
    return committed
  }
  const count = (status) => world.client.run.count({ where: { status } })

  return {
    world,
    count,
    flows,
    bounded: () => world.start(flows, { maxActiveRuns, intercept }),
    startAll: (engine, runs) => {
      const start = engine.control.start({ flow: "flow", payload: {} }, operator)
      return engine.run(Effect.replicateEffect(start, runs, { concurrency: "unbounded" }))
    },
    expectQueuedThenFinished: async (engine, runs) => {
      await Effect.runPromise(full.await)
      await engine.until(async () => (await count("suspended")) === 0)
      expect([await count("running"), await count("pending")]).toEqual([maxActiveRuns, runs - maxActiveRuns])
      gate.openUnsafe()
      await engine.until(async () => (await count("completed")) === runs)
      expect(most).toEqual({ inStep: maxActiveRuns, owned: maxActiveRuns })
      expect(steps.calls).toHaveLength(runs)
    }
  }
}

describe("past the bound on runs driven at once", { timeout: 180_000 }, () => {
  it("a burst of starts is acknowledged, waits on disk, and finishes", async () => {
    const { bounded, startAll, expectQueuedThenFinished } = await scene((work) => work)
    const engine = await bounded()
    await startAll(engine, 500)
    await expectQueuedThenFinished(engine, 500)
  })

  it("timers that fell due while no engine ran wait on disk, and their runs finish", async () => {
    const { world, count, flows, bounded, startAll, expectQueuedThenFinished } = await scene((work) =>
      Node.andThen(Sleep.action.call({ millis: 60_000 }), work)
    )
    const first = await world.start(flows)
    await startAll(first, 2_000)
    await first.until(async () => (await count("suspended")) === 2_000)
    await first.stop()
    await world.advance("1 hour")
    await expectQueuedThenFinished(await bounded(), 2_000)
  })
})
