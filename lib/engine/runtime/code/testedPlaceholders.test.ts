import { expect, test } from "vitest"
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
  await mended.resume()
  expect(await mended.result()).toMatchObject({ value: "no" })
  expect([...now.steps.calls, ...mended.steps.calls]).toEqual([])
})
