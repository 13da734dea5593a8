import { describe, expect, test } from "vitest"
import { HumanTask } from "../../../flow/index.ts"
import { Node } from "../../../plan/index.ts"
import { boot } from "../../test-support/steps.ts"
import { makeWorld, operator } from "../../test-support/world.ts"

const ask = HumanTask.action.call({ name: "approve", kind: "confirm", prompt: "Pay?" })
const no = Node.succeed("no")

const refund = (decide) => (step) => {
  const [first, pay] = [step("first")(), step("pay", { tier: "irreversible" })()]
  return () => Node.andThen(first, Node.bindPlanned(ask, decide(pay)))
}
const testing = refund((pay) => (yes) => (yes ? pay : no))
const refusal = /`yes` at .*testedPlaceholders\.test\.ts:\d+\..*Node\.branch/

test("a body that tests a placeholder runs no step, and the preview and the start's warning say why", async () => {
  const engine = await boot(await makeWorld(), testing)
  await engine.begin()
  await engine.reaches("run", "failed")
  expect(String(await engine.result())).toMatch(refusal)
  expect(engine.steps.calls).toEqual([])
  expect(await engine.run(engine.control.findUnrunnable)).toEqual([
    { flow: "flow", message: expect.stringMatching(refusal) }
  ])
  expect((await engine.run(engine.control.preview("flow", {}))).problems).toMatchObject([
    { severity: "error", code: "planned_value_computed", message: expect.stringMatching(refusal) }
  ])
})

test("a run that was stored under such a body is held, and goes on once the code is mended", async () => {
  const world = await makeWorld()
  // This is the plan that the testing body built before it was refused: it always pays.
  const before = await boot(
    world,
    refund((pay) => () => pay)
  )
  await before.begin()
  await before.reaches("run", "suspended")
  await before.stop()

  const now = await boot(world, testing)
  const question = (await world.waits("run")).find(({ reason }) => reason === "approval")
  await now.run(now.control.answer(question.id, false, operator))
  await now.reaches("run", "quarantined")
  expect(await world.client.quarantine.findMany()).toMatchObject([
    { cause: "plan_changed", detail: expect.stringMatching(refusal) }
  ])
  await now.stop()

  const mended = await boot(
    world,
    refund(
      (pay) => (answer) =>
        Node.branch(Node.succeed(answer), { if: (yes) => yes === true, then: () => pay, else: () => no })
    )
  )
  await mended.reaches("run", "completed")
  expect(await mended.result()).toMatchObject({ value: "no" })
  expect([...now.steps.calls, ...mended.steps.calls]).toEqual([])
})
describe("a test that only the real answer shows", () => {
  const askText = (name) => HumanTask.action.call({ name, kind: "ask", prompt: "Pay?" })
  const refusals = new Set(["Nope"])
  const agrees = ((answer) => !refusals.has(answer)).bind(null)

  const answering = async (body, answer) => {
    const world = await makeWorld()
    const engine = await boot(world, (step) => {
      const pay = step("pay", { tier: "irreversible" })()
      return () => body(pay)
    })
    await engine.begin()
    await engine.reaches("run", "suspended")
    const [question] = await world.waits("run")
    await engine.run(engine.control.answer(question.id, answer, operator))
    return { world, engine }
  }
  const deciding = (pay) => (answer) => (agrees(answer) ? pay : no)

  test.each([
    ["bindPlanned", (pay) => Node.bindPlanned(askText("a"), deciding(pay))],
    ["branch", (pay) => Node.branch(askText("a"), { if: () => true, then: deciding(pay), else: () => no })],
    ["catch", (pay) => Node.catch(Node.bindPlanned(askText("a"), Node.fail), { onFailure: deciding(pay) })],
    [
      "two builders",
      (pay) =>
        Node.bindPlanned(askText("a"), (a) =>
          Node.bindPlanned(Node.succeed("Nope"), (b) => (agrees(a) || agrees(b) ? pay : no))
        )
    ],
    [
      "a missing field",
      (pay) =>
        Node.bindPlanned(Node.all({ answer: askText("a") }), (r) =>
          agrees(r.answer) ? Node.andThen(Node.succeed(r["none"].deeper), pay) : no
        )
    ]
  ])("holds the run before the wrong arm begins: %s", async (_, body) => {
    const { world, engine } = await answering(body, "Nope")
    await engine.reaches("run", "quarantined")
    expect(await world.client.quarantine.findMany()).toMatchObject([
      { cause: "plan_changed", detail: expect.stringMatching(/agrees.*Given the real result, the body would build/) }
    ])
    expect(engine.steps.calls).toEqual([])
  })

  test("lets a run go on whose answer fits the plan", async () => {
    const { engine } = await answering((pay) => Node.bindPlanned(askText("a"), deciding(pay)), "Sure")
    await engine.reaches("run", "completed")
    expect(engine.steps.calls).toHaveLength(1)
  })

  test("is given the real answer where it is a branch's own `if`", async () => {
    const body = (pay) =>
      Node.bindPlanned(askText("a"), (answer) =>
        Node.branch(no, { if: agrees.bind(null, answer), then: () => pay, else: () => no })
      )
    const { engine } = await answering(body, "Nope")
    expect(await engine.result()).toMatchObject({ value: "no" })
    expect(engine.steps.calls).toEqual([])
  })
})
