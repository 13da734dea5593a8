import * as Effect from "effect/Effect"
import { expect, it } from "vitest"
import { HumanTask } from "../../../flow/index.ts"
import { Node } from "../../../plan/index.ts"
import { inOrder, irreversible, soldOut, undoable, untilSignal } from "../../runtime/undo/test-support/plans.ts"
import { boot } from "../../test-support/steps.ts"
import { makeWorld } from "../../test-support/world.ts"

it("lists the undos that an answer would lead to, and none where the run would go on", async () => {
  const world = await makeWorld()
  const engine = await boot(world, (step) => {
    const [a, b, c] = ["a", "b", "c"].map((name) => undoable(step, name))
    const ask = HumanTask.action.call({ name: "Go", kind: "confirm", prompt: "Go?" })
    return () => inOrder(a(), Node.branch(ask, { if: Boolean, then: () => c(), else: () => inOrder(b(), soldOut) }))
  })
  await engine.begin()
  await engine.rests("run")
  const [{ id }] = await world.waits("run")
  const yes = await engine.run(engine.control.foresee(id, true))
  expect(yes).toMatchObject({ steps: [{ name: "c" }], ending: "completes" })
  expect(yes).not.toHaveProperty("undos")
  expect(await engine.run(engine.control.foresee(id, false))).toMatchObject({
    steps: [{ name: "b" }],
    undos: [{ undoAction: "undo b" }, { undoAction: "undo a" }],
    ending: "fails"
  })
  const resumed = await engine.run(engine.control.previewResume("run"))
  expect(resumed.nodes.map(({ action }) => action).filter((action) => action.startsWith("undo"))).toEqual([])
})

it("says that a resume tries a failed undo again, and which undos follow", async () => {
  const engine = await boot(await makeWorld(), (step) => {
    const [a, b, undo] = [undoable(step, "a"), step("b"), step("undo b", irreversible, Effect.fail("down"))]
    return () => inOrder(a(), Node.undo(b(), undo), soldOut)
  })
  await engine.begin()
  await engine.reaches("run", "quarantined")
  expect(await engine.run(engine.control.previewResume("run"))).toMatchObject({
    calls: [{ action: "undo b", will: 1 }],
    undos: [{ action: "a", undoAction: "undo a" }],
    message: "The run ends as failed once its undos have run."
  })
})

it("names the undo that an adoption would drop", async () => {
  const world = await makeWorld()
  const first = await boot(world, (step) => {
    const a = undoable(step, "a")
    return () => inOrder(a(), untilSignal)
  })
  await first.begin()
  await first.rests("run")
  await first.stop()
  const second = await boot(world, (step) => {
    const a = step("a", irreversible)
    return () => inOrder(a(), untilSignal)
  })
  expect(await second.run(second.control.adoptions.preview("run", {}))).toMatchObject({ droppedUndos: ["a"] })
})
