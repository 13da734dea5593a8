import * as Exit from "effect/Exit"
import * as Layer from "effect/Layer"
import { expect, it } from "vitest"
import { HumanTask } from "../../../flow/index.ts"
import { Node } from "../../../plan/index.ts"
import { boot, flowOf } from "../../test-support/steps.ts"
import { makeWorld, operator } from "../../test-support/world.ts"
import { byHand, inOrder, irreversible, soldOut, undoable, untilSignal } from "./test-support/plans.ts"

type Code = Parameters<typeof boot>[1]

const original: Code = (step) => {
  const [a, b] = [undoable(step, "a"), undoable(step, "b")]
  return () => inOrder(a(), b(), untilSignal, soldOut)
}

/** Parks a run on one version of the code, and starts an engine on the next. */
const deployed = async (next: Code, before = original) => {
  const world = await makeWorld()
  const first = await boot(world, before)
  await first.begin()
  await first.rests("run")
  await first.stop()
  const engine = await boot(world, next)
  return { world, engine, cancel: () => engine.run(engine.control.cancel("run", operator)) }
}

it("runs the undos of a cancelled run that its code no longer fits, as the new code has them", async () => {
  const { world, engine, cancel } = await deployed((step) => {
    const [added, a, b, changed] = [step("added"), undoable(step, "a"), step("b", irreversible), step("changed")]
    return () => Node.bindPlanned(added(), (value) => inOrder(a(value), Node.undo(b(), changed), untilSignal))
  })
  await engine.signal("go")
  await engine.reaches("run", "quarantined")
  expect(await world.quarantines("run")).toMatchObject([{ cause: "plan_changed" }])
  await cancel()
  await engine.reaches("run", "cancelled")
  expect(engine.steps.calls).toEqual(["changed", "undo a"])
})

it("holds a run for an undo that a deploy has removed, until a person deals with it", async () => {
  const { world, engine, cancel } = await deployed((step) => {
    const [a, b] = [undoable(step, "a"), step("b", irreversible)]
    return () => inOrder(a(), b(), untilSignal)
  })
  await cancel()
  const { round } = await engine.reaches("run", "quarantined")
  const [{ message }] = await world.quarantines("run")
  expect(message).toContain('The undo of "b" is owed, and cannot run')
  await engine.run(engine.control.skipUndo("run", round, byHand))
  await engine.reaches("run", "cancelled")
  expect(engine.steps.calls).toEqual(["undo a"])
})

it("keeps the undos of a cancelled run whose flow is missing, until the flow is back", async () => {
  const { world, engine } = await deployed(original)
  await engine.stop()
  const bare = await world.start(Layer.empty)
  await bare.run(bare.control.cancel("run", operator))
  expect(await bare.reaches("run", "suspended")).toMatchObject({ waitReason: "not_registered" })
  await bare.stop()
  const back = await boot(world, original)
  await back.reaches("run", "cancelled")
  expect(back.steps.calls).toEqual(["undo b", "undo a"])
})

it("undoes an earlier round whose chain has gained a step since", async () => {
  const code =
    (hasCheck: boolean): Code =>
    (step) => {
      const [check, a] = [step("check"), undoable(step, "a")]
      const later = flowOf(() => inOrder(untilSignal, soldOut), "later")
      const start = hasCheck ? Node.steps().step("check", () => check()) : Node.steps()
      return () => (start as ReturnType<typeof Node.steps>).step("a", () => a()).return(() => later.to({}))
    }
  const { engine } = await deployed(code(true), code(false))
  await engine.signal("go")
  expect(await engine.result()).toEqual(Exit.fail("sold out"))
  expect(engine.steps.calls).toEqual(["undo a"])
})

it("owes an undo that a deploy has put around a finished step, once the run has adopted it", async () => {
  const { engine } = await deployed(original, (step) => {
    const [a, b] = [undoable(step, "a"), step("b", irreversible)]
    return () => inOrder(a(), b(), untilSignal, soldOut)
  })
  await engine.signal("go")
  await engine.reaches("run", "quarantined")
  const { state } = await engine.run(engine.control.adoptions.preview("run", {}))
  await engine.run(engine.control.adoptions.adopt("run", { state, choices: {}, consent: [] }, operator))
  expect(await engine.result()).toEqual(Exit.fail("sold out"))
  expect(engine.steps.calls).toEqual(["undo b", "undo a"])
})

it("raises no alarm when undos make equal calls, across a deploy", async () => {
  const code =
    (version: string): Code =>
    (step) => {
      const [a, b, refund] = [step("a"), step("b"), step("refund", irreversible)]
      step(version)
      const first = Node.undo(inOrder(a(), refund(5)), () => inOrder(untilSignal, refund(5)))
      return () =>
        inOrder(
          first,
          Node.undo(b(), () => refund(5)),
          soldOut
        )
    }
  const { engine } = await deployed((step) => code("two")(step, undefined as never), code("one"))
  await engine.signal("go")
  expect(await engine.rests("run")).toMatchObject({ status: "failed" })
  expect(engine.steps.calls).toEqual(["refund"])
})

it("hands its undos to a person when a cancelled run's record cannot be read", async () => {
  const { world, engine, cancel } = await deployed(original)
  await world.client.entry.updateMany({ where: { kind: "nodes" }, data: { data: "{" } })
  await cancel()
  expect(await engine.reaches("run", "cancelled")).toMatchObject({ owedRollbacks: 1 })
})

it("takes a cancel while it is undoing only if its record cannot be read", async () => {
  const code: Code = (step) => {
    const [a, later] = [undoable(step, "a"), flowOf(() => inOrder(untilSignal, soldOut), "later")]
    return () => inOrder(a(), later.to({}))
  }
  const { world, engine, cancel } = await deployed(code, code)
  await world.client.entry.updateMany({ where: { round: 0, kind: "nodes" }, data: { data: "{" } })
  await engine.signal("go")
  await engine.reaches("run", "quarantined")
  await cancel()
  expect(await engine.reaches("run", "cancelled")).toMatchObject({ owedRollbacks: 1 })
})

it("runs an undo though a question on the way to its step has been reworded since", async () => {
  const code =
    (prompt: string): Code =>
    (step) => {
      const [a, later] = [undoable(step, "a"), flowOf(() => inOrder(untilSignal, soldOut), "later")]
      return () => inOrder(HumanTask.action.call({ name: "Book", kind: "confirm", prompt }), a(), later.to({}))
    }
  const world = await makeWorld()
  const first = await boot(world, code("Book one?"))
  await first.begin()
  await first.rests("run")
  await first.run(first.control.answer((await world.waits("run"))[0].id, true, operator))
  await first.until(async () => (await world.runRow("run")).waitReason === "event")
  await first.stop()
  const second = await boot(world, code("Book two?"))
  await second.signal("go")
  expect(await second.reaches("run", "failed", "quarantined")).toMatchObject({ status: "failed" })
  expect(second.steps.calls).toEqual(["undo a"])
})

it.each([
  ["resume", ["undo b", "undo a"], null],
  ["cancel", [], 1]
] as const)(
  "holds the undos of a restored run that is cancelled, until a %s",
  async (command, calls, owedRollbacks) => {
    const { world, engine, cancel } = await deployed(original)
    await engine.run(engine.control.quarantine("run", { ...operator, reason: "A restore" }))
    await world.client.quarantine.updateMany({ data: { cause: "restored" } })
    await cancel()
    expect(await engine.rests("run")).toMatchObject({ status: "quarantined", undoEndsAs: "cancelled" })
    await engine.run(engine.control[command]("run", operator))
    expect(await engine.reaches("run", "cancelled")).toMatchObject({ owedRollbacks })
    expect([engine.steps.calls, await world.quarantines("run")]).toEqual([calls, []])
  }
)
