import * as Schema from "effect/Schema"
import { describe, expect, it } from "vitest"
import { Flow, HumanTask, Sleep, WaitFor } from "../../../flow/index.ts"
import { Node } from "../../../plan/index.ts"
import { boot, flowOf, makeSteps } from "../../test-support/steps.ts"
import { makeWorld, operator } from "../../test-support/world.ts"

const ask = (name = "q") => HumanTask.action.call({ name, kind: "confirm", prompt: "Well?" })
const ifYes = (subject, then, otherwise = () => Node.succeed(null)) =>
  Node.branch(subject, { if: (yes) => yes === true, then, else: otherwise })

const asking = async (build) => {
  const world = await makeWorld()
  const steps = makeSteps()
  const parts = { pay: steps.step("pay", { tier: "irreversible" }), note: steps.step("note"), look: steps.step("look") }
  const flow = flowOf(() => build(parts))
  const engine = await world.start(steps.layer(flow))
  await engine.run(flow.execute({}, { executionId: "run", discard: true }))
  await engine.rests("run")
  const idOf = async (name) => (await world.waits("run")).find(({ detail }) => detail.question?.name === name).id
  const foresee = async (answer, name = "q") => engine.run(engine.control.foresee(await idOf(name), answer))
  const outline = async (answer, name = "q") => {
    const { steps: foreseen, ending } = await foresee(answer, name)
    return [...foreseen.map((step) => `${step.when} ${step.name}`), ending]
  }
  return { world, steps, engine, idOf, foresee, outline }
}

describe("the forecast of an answer", () => {
  it("follows maps and branches, flags tiers, and runs and writes nothing", async () => {
    const { world, steps, engine, idOf, foresee, outline } = await asking(({ pay, note, look }) =>
      Node.bindPlanned(look(), (seen) =>
        Node.branch(
          Node.map(
            Node.all({ seen: Node.succeed(seen), yes: ask() }),
            ({ seen: value, yes }) => yes && value === "look"
          ),
          { if: Boolean, then: () => Node.andThen(pay(), note()), else: () => Node.fail("declined") }
        )
      )
    )
    const stored = () => Promise.all([world.client.entry.count(), world.client.wait.findMany(), world.runRow("run")])
    const before = await stored()
    expect(await foresee(true)).toMatchObject({
      steps: [
        { name: "pay", tier: "irreversible", when: "next", node: "root.flow.then.then.andThen" },
        { name: "note", tier: "sealed" }
      ],
      ending: "completes"
    })
    expect(await outline(false)).toEqual(["fails"])
    expect([await stored(), steps.calls]).toEqual([before, ["look"]])

    await engine.run(engine.control.answer(await idOf("q"), true, operator))
    await engine.reaches("run", "completed")
    expect(steps.calls).toEqual(["look", "pay", "note"])
  })

  it("names the steps that its calls are in", async () => {
    const { foresee } = await asking(({ pay }) =>
      Node.steps()
        .step("approved", () => ask())
        .step("refund", () => pay())
        .return(() => null)
    )
    expect((await foresee(true)).steps).toMatchObject([{ name: "pay", stepNames: ["refund"] }])
  })

  it("sees a built-in error pass a catch whose arm cannot use it", async () => {
    const { outline } = await asking(({ note }) => {
      const invalid = Node.fail(new Sleep.SleepRequestInvalid({ code: "missing_deadline", message: "No time" }))
      const onFailure = (error) => Node.andThen(note(), Node.succeed(error.reason))
      return Node.andThen(ask(), Node.catch(invalid, { onFailure }))
    })
    expect(await outline(true)).toEqual(["fails"])
  })

  it("decides on the answer even behind a step that has not run", async () => {
    const { outline } = await asking(({ pay, note }) =>
      Node.bindPlanned(ask(), (yes) => ifYes(Node.andThen(note(), Node.succeed(yes)), () => pay()))
    )
    expect([await outline(true), await outline(false)]).toEqual([
      ["next note", "next pay", "completes"],
      ["next note", "completes"]
    ])
  })

  it("says maybe where a result that does not exist yet decides", async () => {
    const { outline } = await asking(({ pay, note, look }) =>
      Node.andThen(
        ifYes(Node.andThen(ask(), look()), () => pay()),
        note()
      )
    )
    expect(await outline(true)).toEqual(["next look", "maybe pay", "next note", "completes"])
  })

  it("says later for what another wait must come before", async () => {
    const { outline } = await asking(({ pay, note }) =>
      ask().pipe(Node.andThen(note()), Node.andThen(Sleep.action.call({ millis: 5 })), Node.andThen(pay()))
    )
    expect(await outline(true)).toEqual(["next note", "next system/sleep", "later pay", "open"])
  })

  it("says that the answer pays once the signal between them has come", async () => {
    const { steps, engine, idOf, outline } = await asking(({ pay }) =>
      ask().pipe(Node.andThen(WaitFor.action.call({ name: "go" })), Node.andThen(pay()))
    )
    expect(await outline(true)).toEqual(["next system/wait-for", "later pay", "open"])
    await engine.run(engine.control.signal("run", "go", null, operator))
    await engine.rests("run")
    expect(await outline(true)).toEqual(["next pay", "completes"])
    await engine.run(engine.control.answer(await idOf("q"), true, operator))
    await engine.reaches("run", "completed")
    expect(steps.calls).toEqual(["pay"])
  })

  it("sees through an early signal behind a step, and a timer that is already due", async () => {
    const { engine, outline } = await asking(({ pay, note }) =>
      ask().pipe(
        Node.andThen(note()),
        Node.andThen(Sleep.action.call({ until: 0 })),
        Node.andThen(ifYes(WaitFor.action.call({ name: "go" }), () => pay()))
      )
    )
    await engine.run(engine.control.signal("run", "go", true, operator))
    await engine.rests("run")
    expect(await outline(true)).toEqual(["next note", "next pay", "completes"])
  })

  it("follows the answer out of a child, into what its parent does with it", async () => {
    const world = await makeWorld()
    const run = await boot(world, (step) => {
      const [pay, decline, approval] = [
        step("pay", { tier: "irreversible" }),
        step("decline"),
        flowOf(() => ask(), "approval")
      ]
      return () =>
        ifYes(
          approval.child({}),
          () => pay(),
          () => decline()
        )
    })
    await run.begin()
    const { id } = await run.until(() => world.client.wait.findFirst({ where: { reason: "approval" } }))
    await run.rests("run")
    const stepsOn = async (answer) => (await run.run(run.control.foresee(id, answer))).steps
    expect(await stepsOn(true)).toEqual([
      { kind: "action", name: "pay", tier: "irreversible", when: "next", flow: "flow" }
    ])
    expect(await stepsOn(false)).toMatchObject([{ name: "decline" }])
  })

  it("says later for what stands behind another question of the same name", async () => {
    const { outline } = await asking(({ pay }) => {
      const release = flowOf(() => Node.andThen(ask(), pay()), "release")
      return Node.andThen(release.call({}), release.call({}))
    })
    expect(await outline(true)).toEqual(["next pay", "next system/human-task", "later pay", "open"])
  })

  it("says later while the run is quarantined", async () => {
    const { engine, outline } = await asking(({ pay }) => ifYes(ask(), () => pay()))
    await engine.run(engine.control.quarantine("run", { ...operator, reason: "A look" }))
    expect([await outline(true), await outline(false)]).toEqual([["later pay", "open"], ["open"]])
  })

  it("knows which answer completes a quorum, and leaves out what does not follow from it", async () => {
    const { engine, idOf, outline } = await asking(({ pay, note }) =>
      Node.all({
        vote: Node.andThen(Node.quorum(2, { q: ask(), r: ask("r"), s: ask("s") }), pay()),
        apart: Node.andThen(ask("other"), note())
      })
    )
    expect(await outline(true)).toEqual(["later pay", "open"])
    await engine.run(engine.control.answer(await idOf("r"), true, operator))
    await engine.rests("run")
    expect(await outline(true)).toEqual(["next pay", "open"])
  })

  it("lets the answer win a race against a timer", async () => {
    const { outline } = await asking(({ pay }) =>
      ifYes(Node.race({ answer: ask(), timer: Sleep.action.call({ millis: 5 }) }), () => pay())
    )
    expect(await outline(true)).toEqual(["next pay", "completes"])
  })

  it("looks into children and later rounds, and names a flow that it cannot", async () => {
    const { foresee } = await asking(({ pay, look }) => {
      const declare = (tag, body) =>
        Flow.make(tag, { payload: { value: Schema.Any }, success: Schema.Any, error: Schema.Any, body })
      const child = declare("child", ({ value }) => (value ? pay() : Node.succeed(null)))
      const opaque = declare("opaque", ({ value }) => look(`${value}`))
      return Node.bindPlanned(ask(), (value) =>
        Node.andThen(
          child.child({ value }),
          Node.bindPlanned(look(), (seen) => opaque.to({ value: seen }))
        )
      )
    })
    expect(await foresee(true)).toMatchObject({
      steps: [{ name: "pay", flow: "child", tier: "irreversible" }, { name: "look" }, { kind: "flow", name: "opaque" }],
      ending: "open"
    })
    expect((await foresee(false)).steps.map(({ name }) => name)).toEqual(["look", "opaque"])
  })

  it("does not take a decision that a child's body makes on an unknown value for a real one", async () => {
    const { outline } = await asking(({ pay, look }) => {
      const child = Flow.make("child", {
        payload: { value: Schema.Any },
        success: Schema.Any,
        error: Schema.Any,
        body: ({ value }) => (value === "look" ? pay() : Node.succeed(null))
      })
      return Node.andThen(
        ask(),
        Node.bindPlanned(look(), (value) => child.child({ value }))
      )
    })
    expect(await outline(true)).toEqual(["next look", "next child", "open"])
  })

  it("says that it cannot know once the code has changed", async () => {
    const { world, steps, engine, idOf } = await asking(() => ask())
    await engine.stop()
    const later = await world.start(steps.layer(flowOf(() => Node.map(ask(), Boolean))))
    expect(await later.run(later.control.foresee(await idOf("q"), true))).toMatchObject({
      _tag: "Unknown",
      reason: expect.stringMatching(/changed/)
    })
  })
})
