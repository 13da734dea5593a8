import * as Effect from "effect/Effect"
import { describe, expect, it, onTestFinished, vi } from "vitest"
import { Flow, WaitFor } from "../../flow/index.ts"
import { Node } from "../../plan/index.ts"
import { directOf } from "../../store/database/direct.ts"
import { onPostgres } from "../../store/database/test-support/postgres.ts"
import { notifiedWorld } from "../cluster/postgres/test-support/fleet.ts"
import { flowOf, makeSteps } from "../test-support/steps.ts"
import { makeWorld, operator } from "../test-support/world.ts"

/** Bookkeeping is left for the next commit, so that a slow machine adds no commits. */
const leavingToRide = (batches) => (commit) =>
  Object.assign((batch) => (batches.push(batch), commit(batch)), { later: () => () => undefined })

const counting = async (build) => {
  // Nor does a worker's poll.
  const world = await notifiedWorld()
  const steps = makeSteps()
  const step = steps.step("step")
  const flow = flowOf(() => build(step))
  const batches = []
  const engine = await world.start(steps.layer(flow), { intercept: leavingToRide(batches) })
  await engine.run(flow.execute({}))
  batches.length = 0
  return { world, engine, flow, batches }
}

/** The statements of each commit from now on, less BEGIN and COMMIT. */
const countStatements = ({ client }) => {
  const direct = directOf(client)
  onTestFinished(() => void vi.restoreAllMocks())
  const commits: Array<number> = []
  const transaction = direct.transaction
  vi.spyOn(direct, "transaction").mockImplementation((use) =>
    transaction(async (sql) => {
      const spies = [vi.spyOn(sql, "$queryRawUnsafe"), vi.spyOn(sql, "$executeRawUnsafe")]
      const result = await use(sql)
      commits.push(spies[0].mock.calls.length + spies[1].mock.calls.length)
      return result
    })
  )
  const lone = [vi.spyOn(direct, "$queryRawUnsafe"), vi.spyOn(direct, "$executeRawUnsafe")]
  const sent = (part) => lone.flatMap(({ mock }) => mock.calls).filter(([text]) => text.includes(part))
  return { commits, appends: () => sent('INSERT INTO "Entry"'), updates: () => sent('UPDATE "Run"') }
}

/** On PostgreSQL a transaction begins by taking its locks. */
const locks = onPostgres ? 1 : 0

const chain = (length) => (step) =>
  Array.from({ length }, (_, n) => step(n)).reduce((first, next) => Node.andThen(first, next))

describe("the write path", () => {
  it("commits each step of a chain by itself, with entries alone", async () => {
    const { engine, flow, batches } = await counting(chain(20))
    await engine.run(flow.execute({}))
    expect(batches).toHaveLength(22)
    expect(batches.slice(1, -1).every((batch) => batch.every(({ _tag }) => _tag === "Append"))).toBe(true)
  })

  it("commits 200 runs of three steps in five batches, and stores their plan once", async () => {
    const { world, engine, flow, batches } = await counting(chain(3))
    await Promise.all(Array.from({ length: 200 }, () => engine.run(flow.execute({}))))
    expect(batches).toHaveLength(5)
    expect(await world.client.plan.count()).toBe(1)
  })

  it("takes one statement for a step, and two each to admit and to end any number of runs", async () => {
    const { world, engine, flow } = await counting(chain(3))
    const { commits, appends } = countStatements(world)
    await Promise.all(Array.from({ length: 50 }, () => engine.run(flow.execute({}))))
    expect([commits, appends().length]).toEqual([[locks + 2, locks + 2], 3])
  })

  it("sends a lone run's entries as plain parameters, with no table made from JSON", async () => {
    const { world, engine, flow } = await counting(chain(3))
    const { appends } = countStatements(world)
    await engine.run(flow.execute({}))
    expect(appends().filter(([text]) => !text.includes("json"))).toHaveLength(3)
  })

  it("commits 1,000 parallel steps in a few batches", async () => {
    const members = (step) => Object.fromEntries(Array.from({ length: 1_000 }, (_, n) => [`s${n}`, step(n)]))
    const { engine, flow, batches } = await counting((step) => Node.all(members(step)))
    await engine.run(flow.execute({}))
    expect(batches.length).toBeLessThanOrEqual(8)
  })

  it("takes a signal to its run's result in two commits, which on PostgreSQL are a statement each", async () => {
    const world = await notifiedWorld()
    const waiting = flowOf(() => WaitFor.action.call({ name: "go" }), "waiting")
    const engine = await world.start(makeSteps().layer(waiting), { intercept: leavingToRide([]) })
    await engine.run(waiting.execute({}, { executionId: "run", discard: true }))
    await engine.reaches("run", "suspended")
    const { commits, updates } = countStatements(world)
    await engine.run(engine.control.signal("run", "go", null, operator))
    await engine.reaches("run", "completed")
    expect([commits, updates().length]).toEqual(onPostgres ? [[], 2] : [[5, 3], 0])
  })

  it.each(["sealed", "irreversible"])(
    "makes a wait's outcome durable before the next step begins, if that is %s",
    async (tier) => {
      const world = await notifiedWorld()
      const steps = makeSteps()
      const outcomes = Effect.promise(() => world.client.entry.count({ where: { kind: "outcome" } }))
      const next = steps.step("next", { tier }, outcomes)
      const flow = flowOf(() => Node.andThen(WaitFor.action.call({ name: "go" }), next()))
      const batches = []
      const engine = await world.start(steps.layer(flow), { intercept: leavingToRide(batches) })
      await engine.run(flow.execute({}, { executionId: "run", discard: true }))
      await engine.reaches("run", "suspended")
      batches.length = 0
      await engine.run(engine.control.signal("run", "go", null, operator))
      expect(await engine.run(flow.execute({}, { executionId: "run" }))).toBe(1)
      // The signal, the wait's outcome with the step's start, the step's outcome, and the end.
      expect(batches).toHaveLength(4)
    }
  )

  it("makes a wait's outcome durable before a finalizer runs", async () => {
    const world = await notifiedWorld()
    const steps = makeSteps()
    const seen = []
    const look = Effect.promise(async () => seen.push(await world.client.entry.count({ where: { kind: "outcome" } })))
    const first = steps.step(
      "first",
      {},
      Effect.as(
        Flow.addFinalizer(() => Effect.asVoid(look)),
        null
      )
    )
    const flow = flowOf(() => Node.andThen(first(), WaitFor.action.call({ name: "go" })))
    const engine = await world.start(steps.layer(flow), { intercept: leavingToRide([]) })
    await engine.run(flow.execute({}, { executionId: "run", discard: true }))
    await engine.reaches("run", "suspended")
    await engine.run(engine.control.signal("run", "go", null, operator))
    await engine.reaches("run", "completed")
    expect(seen).toEqual([2])
  })

  it("refuses every write of a driver whose run has been claimed by another, and none of its neighbour's", async () => {
    const world = await makeWorld()
    const steps = makeSteps()
    const [slow, pay] = [steps.step("slow"), steps.step("pay", { tier: "irreversible" })]
    const flow = flowOf(() => Node.all({ a: Node.andThen(slow(), pay()), b: WaitFor.action.call({ name: "go" }) }))
    const gate = steps.hold("slow")
    const engine = await world.start(steps.layer(flow))
    await engine.run(
      Effect.forEach(["stale", "sound"], (executionId) => flow.execute({}, { executionId, discard: true }))
    )
    await engine.until(async () => (await world.client.wait.count()) === 2)
    const taken = await world.client.run.update({
      where: { id: "stale" },
      data: { epoch: { increment: 1 }, owner: "another" }
    })
    const entries = () => world.client.entry.count({ where: { runNo: taken.no } })
    const before = await entries()

    gate.release()
    await engine.reaches("sound", "suspended")
    await engine.run(engine.control.drain("1 minute"))
    expect([await world.runRow("stale"), await entries()]).toEqual([taken, before])
    expect(steps.calls).toEqual(["slow", "slow", "pay"])
  })
})
