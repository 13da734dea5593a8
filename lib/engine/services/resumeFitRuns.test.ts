import { expect, test } from "vitest"
import { WaitFor } from "../../flow/index.ts"
import { Node } from "../../plan/index.ts"
import { boot, flowOf } from "../test-support/steps.ts"
import { makeWorld, operator, type World } from "../test-support/world.ts"

type Code = Parameters<typeof boot>[1]

const go = WaitFor.action.call({ name: "go" })

const good: Code = (step) => {
  const [pay, ship] = [step("pay", { tier: "irreversible" }), step("ship")]
  return () => Node.andThen(pay(), Node.andThen(go, ship()))
}

const throwing =
  (message: string, onBuild = () => {}): Code =>
  () =>
  () => {
    onBuild()
    throw new Error(message)
  }

const moved: Code = (step) => {
  const [check, pay] = [step("check"), step("pay", { tier: "irreversible" })]
  return () => Node.andThen(check(), Node.andThen(pay(), go))
}

/** Parks runs on the good code, and wakes them on the bad, which is still up when this returns. */
const holdRuns = async (world: World, bad: Code, ids = ["run"]) => {
  const first = await boot(world, good)
  for (const id of ids) await first.begin(id).then(() => first.reaches(id, "suspended"))
  await first.stop()
  const engine = await boot(world, bad)
  for (const id of ids) {
    await engine.run(engine.control.signal(id, "go", null, operator))
    await engine.reaches(id, "quarantined")
  }
  return engine
}

const autoResumed = async ({ client }: World) =>
  (await client.audit.findMany({ where: { action: "auto_resume" } })).map(({ runId }) => runId)

test.each([
  ["throws", throwing("A typo")],
  ["has moved a step", moved]
])("a rollback from code that %s lets the run go on, and repeats nothing", async (_, bad) => {
  const world = await makeWorld()
  await (await holdRuns(world, bad)).stop()
  const engine = await boot(world, good)
  await engine.reaches("run", "completed")
  expect([engine.steps.calls, await autoResumed(world)]).toEqual([["ship"], ["run"]])
})

test("a run that an operator holds too stays held", async () => {
  const world = await makeWorld()
  const bad = await holdRuns(world, throwing("A typo"), ["held", "run"])
  await bad.run(bad.control.quarantine("held", { ...operator, reason: "Fraud?" }))
  await bad.stop()
  await (await boot(world, good)).reaches("run", "completed")
  expect((await world.quarantines("held")).map(({ cause }) => cause)).toEqual(["operator", "plan_changed"])
  expect(await autoResumed(world)).toEqual(["run"])
})

test("code that does not fit is tried on a hold once, however often it starts, and the hold says what it found", async () => {
  const world = await makeWorld()
  let builds = 0
  const [first, second] = [throwing("A typo", () => builds++), throwing("Another typo", () => builds++)]
  await (await holdRuns(world, first, ["run", "last"])).stop()
  const triedOnLast = async () => (await world.quarantines("last"))[0].unfitCode?.length > 0

  const engine = await boot(world, second)
  await engine.until(async () => (await world.quarantines("last"))[0].message.includes("Another typo"))
  await engine.stop()
  for (const code of [first, second]) {
    // As 0.1.0 stored a hold. Once that has been tried, the engine has been past the one before it.
    const { no } = await world.runRow("last")
    await world.client.quarantine.updateMany({ where: { runNo: no }, data: { detail: `{"message":"Held."}` } })
    builds = 0
    const again = await boot(world, code)
    await again.until(triedOnLast)
    await again.stop()
    expect(builds).toBe(1)
  }
  expect(await autoResumed(world)).toEqual([])
})

test("a child that fits again still waits for the resume of its parent", async () => {
  const world = await makeWorld()
  const family =
    (isBroken: boolean): Code =>
    () => {
      const child = flowOf(() => (isBroken ? (undefined as never) : go), "child")
      return () => child.child({})
    }
  const first = await boot(world, family(false))
  await first.begin()
  const { id } = await first.until(() => world.client.run.findFirst({ where: { flow: "child", status: "suspended" } }))
  await first.reaches("run", "suspended")
  await first.stop()
  const bad = await boot(world, family(true))
  await bad.run(bad.control.signal(id, "go", null, operator))
  await bad.reaches(id, "quarantined")
  await bad.run(bad.control.quarantine("run", { ...operator, reason: "Fraud?" }))
  await bad.stop()

  const engine = await boot(world, family(false))
  await engine.until(async () => (await autoResumed(world)).length > 0)
  expect(await world.quarantines(id)).toMatchObject([{ cause: "ancestor" }])
  expect((await world.runRow(id)).status).toBe("quarantined")
  await engine.resume()
  await engine.reaches("run", "completed")
})

test.each(["fails", "is cancelled"])("a run that %s, and whose undo broken code held, goes on too", async (how) => {
  const world = await makeWorld()
  const undoing: Code = (step) => {
    const [pay, refund] = [step("pay"), step("refund")]
    const rest = how === "fails" ? Node.fail("no") : WaitFor.action.call({ name: "never" })
    return () =>
      Node.andThen(
        Node.undo(pay(), () => Node.andThen(go, refund())),
        rest
      )
  }
  const first = await boot(world, undoing)
  await first.begin()
  await first.reaches("run", "suspended")
  if (how !== "fails") await first.run(first.control.cancel("run", operator))
  await first.until(async () => (await world.runRow("run")).round > 0 && (await world.waits("run")).length > 0)
  await first.stop()
  const bad = await boot(world, throwing("A typo"))
  await bad.signal("go")
  await bad.reaches("run", "quarantined")
  await bad.stop()

  const engine = await boot(world, undoing)
  await engine.reaches("run", "failed", "cancelled")
  expect(engine.steps.calls).toEqual(["refund"])
})
