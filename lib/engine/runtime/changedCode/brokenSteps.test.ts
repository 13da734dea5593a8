import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { expect, test } from "vitest"
import { Action, Flow, WaitFor } from "../../../flow/index.ts"
import { Node } from "../../../plan/index.ts"
import { stepSegment } from "../../../plan/stepNames.ts"
import { boot, flowOf } from "../../test-support/steps.ts"
import { makeWorld, operator } from "../../test-support/world.ts"

const Pay = Action.make("pay", { payload: { cents: Schema.Int }, tier: "irreversible" })
const Child = Flow.make("child", { payload: { cents: Schema.Int }, body: (given) => Pay.call(given) })

const afterSignal = (step, last) =>
  Node.steps()
    .step("go", () => WaitFor.action.call({ name: "go" }))
    .step("found", () => step())
    .step("last", ({ found }) => last(found))
    .return(() => "paid")

const inItem = (step, last) => Node.forEach([1], () => afterSignal(step, last))

const setUp = async (shape = afterSignal) => {
  const [world, paid] = [await makeWorld(), []]
  const start = (last) =>
    boot(
      world,
      (step) => {
        const find = step("find", {}, Effect.succeed({ cents: 5 }))
        return [flowOf(() => shape(find, last)), Pay.toLayer(({ cents }) => Effect.sync(() => void paid.push(cents)))]
      },
      { deployment: String(last) }
    )
  const park = async (last) => {
    const engine = await start(last)
    await engine.begin()
    await engine.reaches("run", "suspended")
    await engine.stop()
  }
  return { world, paid, start, park }
}

const sound = (found) => Pay.call({ cents: found.cents })
const misspelt = (found) => Pay.call({ cents: found.cnets })

test.each([
  ["a payload", misspelt, afterSignal],
  ["a payload in an item", misspelt, inItem],
  ["a child's payload", (found) => Child.child({ cents: found.cnets }), afterSignal],
  ["an inline flow's payload", (found) => Child.call({ cents: found.cnets }), afterSignal],
  ["a text", (found) => Node.succeed(Node.text`${found.cnets}`), afterSignal],
  ["a compute in an item", (found) => Node.compute(found.cnets, (cents) => cents.toFixed()), inItem],
  ["a condition", (found) => Node.when(found.cnets, () => sound(found)), afterSignal],
  ["a list", (found) => Node.forEach(found.cnets, sound), afterSignal]
])("a deploy with a slip in %s holds a parked run until the code is mended", async (_, broken, shape) => {
  const { world, paid, start, park } = await setUp(shape)
  await park(sound)
  const engine = await start(broken)
  await engine.signal("go")
  expect((await engine.reaches("run", "quarantined", "failed")).status).toBe("quarantined")
  const [{ cause, message }] = await world.quarantines("run")
  expect([cause, message]).toEqual(["plan_changed", expect.stringMatching(/the step "last".*"found\.cnets"/s)])
  await engine.stop()
  await (await start(sound)).reaches("run", "completed")
  expect(paid).toEqual([5])
})

test("other code with the same slip does not resume the run, and a person's resume holds it again", async () => {
  const { world, start, park } = await setUp()
  await park(sound)
  const first = await start(misspelt)
  await first.signal("go")
  await first.reaches("run", "quarantined")
  await first.stop()
  const second = await start((found) => Pay.call({ cents: found.cetns }))
  await second.until(async () => (await world.quarantines("run"))[0]?.message.includes("cetns"))
  await second.resume()
  expect((await second.reaches("run", "quarantined", "failed")).status).toBe("quarantined")
  expect(await world.client.audit.count({ where: { action: "auto_resume" } })).toBe(0)
})

test("a run that began on the code with the slip fails, even after a restart, and so does its retry", async () => {
  const { start, park } = await setUp()
  await park(misspelt)
  const engine = await start(misspelt)
  await engine.signal("go")
  expect((await engine.reaches("run", "quarantined", "failed")).status).toBe("failed")
  const [{ retries }, node] = [engine.control, `root.flow${stepSegment("found")}`]
  const { state } = await engine.run(retries.preview("run", { node }))
  const id = await engine.run(retries.retry("run", { node, state, consent: [] }, operator))
  expect((await engine.reaches(id, "quarantined", "failed")).status).toBe("failed")
})

test("a payment in flight beside the slip finishes, and is not made again", async () => {
  const world = await makeWorld()
  const code = (field) => (step) => {
    const [find, charge] = [step("find", {}, Effect.succeed({ cents: 5 })), step("charge", { tier: "irreversible" })]
    const late = Node.andThen(WaitFor.action.call({ name: "late" }), find())
    const slip = () => Node.bindPlanned(late, (found) => Node.succeed(Node.text`${found[field]}`))
    return () => afterSignal(find, () => Node.all({ charged: charge(), text: slip() }))
  }
  const start = (field) => boot(world, code(field), { deployment: field })
  const first = await start("cents")
  await first.begin()
  await first.reaches("run", "suspended")
  await first.stop()
  const broken = await start("cnets")
  const charge = broken.steps.hold("charge")
  await broken.signal("go")
  await charge.entered
  await broken.signal("late")
  await broken.until(async () => broken.steps.calls.length === 3)
  charge.release()
  await broken.reaches("run", "quarantined")
  await broken.stop()
  const mended = await start("cents")
  await mended.reaches("run", "completed")
  expect(mended.steps.calls).toEqual([])
})
