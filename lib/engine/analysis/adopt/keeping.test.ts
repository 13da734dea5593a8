import * as Effect from "effect/Effect"
import { constant, identity } from "effect/Function"
import { describe, expect, it } from "vitest"
import { Action, DurableDeferred, Flow, HumanTask, Sleep, WaitFor } from "../../../flow/index.ts"
import { Node } from "../../../plan/index.ts"
import { boot, flowOf } from "../../test-support/steps.ts"
import { epoch, makeWorld, operator } from "../../test-support/world.ts"
import { ask, dump, inOrder, irreversible, park, signal, wrapped } from "./test-support/park.ts"

describe("a plan that only moves what the run has begun", () => {
  const body = (step) =>
    Node.bindPlanned(step("quote")(1), (price) => inOrder(step("pay", irreversible)(price), ask(), step("receipt")()))

  it.each([
    ["a map around the body", (step) => wrapped(body(step)), []],
    ["a step before", (step) => inOrder(step("check")(), body(step)), ["check"]],
    ["a step after", (step) => inOrder(body(step), step("file")()), [], ["file"]],
    ["a step beside", (step) => Node.all({ old: body(step), added: step("check")() }), ["check"]]
  ])("adopts %s with nothing repeated", async (_, edited, atOnce, atEnd = []) => {
    const run = await park(body)
    const [question] = await run.world.waits("run")
    const before = await run.world.history("run")
    const [, journal] = await dump(run.world)
    await run.deploy(edited)

    expect(await run.fates()).toEqual([
      ["quote", "kept"],
      ["pay", "kept"],
      [HumanTask.tag, "kept"]
    ])
    expect(await run.adopt()).toBe("suspended")
    expect(await run.world.waits("run")).toMatchObject([{ id: question.id, openedAt: question.openedAt }])
    expect(await run.answer()).toBe("completed")
    expect(run.calls()).toEqual(["quote", "pay", ...atOnce, "receipt", ...atEnd])
    expect([...(await run.world.history("run")).steps.keys()].slice(0, 3)).toEqual([...before.steps.keys()])
    expect((await dump(run.world))[1]).toEqual(expect.arrayContaining(journal))
  })

  it("is previewed with nothing dispatched or written", async () => {
    const run = await park(body)
    await run.deploy((step) => inOrder(step("check")(), body(step)))
    expect(await run.answer()).toBe("quarantined")
    const before = await dump(run.world)
    const { added, removed, toRun } = await run.preview()
    await run.engine().stop()
    expect(await dump(run.world)).toEqual(before)
    expect(run.calls()).toEqual(["quote", "pay"])
    expect({ added, removed }).toEqual({ added: ["root.flow.andThen", "root.flow"], removed: [] })
    expect(toRun).toEqual(["root.flow.andThen", "root.flow.then.then.then.then"])
  })

  it("keeps a timer's deadline and a signal that came early", async () => {
    const timed = () => inOrder(Sleep.action.call({ millis: 60_000 }), signal())
    const run = await park(timed)
    await run.world.advance(40_000)
    await run.deploy(() => wrapped(timed()))
    expect(await run.signal("go", 7)).toBe("quarantined")
    await run.adopt()
    expect(await run.world.waits("run")).toMatchObject([{ wakeAt: epoch + 60_000 }])
    await run.world.advance(20_000)
    expect(await run.result()).toBe(7)
  })

  it("keeps an unfinished step's invocation key, and what it has dispatched inside", async () => {
    const effects = []
    const inner = Action.make({
      name: "inner",
      ...irreversible,
      execute: Effect.sync(() => void effects.push("inner"))
    })
    const outer = (step) => step("outer", {}, Effect.andThen(inner, DurableDeferred.await(WaitFor.deferred("go"))))()
    const run = await park(outer)
    const [key] = run.engine().steps.keys
    await run.deploy((step) => wrapped(outer(step)))
    await run.adopt()
    expect(await run.signal()).toBe("completed")
    expect(effects).toEqual(["inner"])
    expect(new Set(run.engine().steps.keys)).toEqual(new Set([key]))
  })

  it("keeps a child, and the verdict of a race whose loser has been given another step", async () => {
    const parent = (step, first) =>
      inOrder(
        Node.race({ slow: inOrder(...first, step("hold", irreversible)(), signal("never")), fast: signal("fast") }),
        flowOf(constant(inOrder(step("ship", irreversible)(), Sleep.action.call({ millis: 1_000 }))), "child").child({})
      )
    const run = await park((step) => parent(step, []))
    await run.signal("fast")
    await run.deploy((step) => wrapped(parent(step, [step("added")()])))
    expect((await run.preview()).forgottenJoins).toEqual([])
    await run.adopt()
    await run.world.advance(1_000)
    await run.engine().reaches("run", "completed")
    expect(run.calls()).toEqual(["hold", "ship"])
    expect(await run.world.client.run.count()).toBe(2)
  })

  it("keeps a finished step's result at a new version, and starts an unfinished one again", async () => {
    const waiting = DurableDeferred.await(WaitFor.deferred("go"))
    const at = (implementationVersion) => (step) =>
      inOrder(
        step("pay", { ...irreversible, implementationVersion })(),
        step("watch", { implementationVersion }, waiting)()
      )
    const run = await park(at("1"))
    await run.deploy(at("2"))
    expect(await run.fates()).toEqual([
      ["pay", "kept"],
      ["watch", "declaration_changed"]
    ])
    await run.adopt()
    await run.deploy(at("2"))
    expect(await run.signal()).toBe("completed")
    expect(run.calls().filter((call) => call === "pay")).toEqual(["pay"])
  })

  it("keeps a failure that has parked the run, for a resume to try again under the same key", async () => {
    const world = await makeWorld()
    const parking = (around, outcome) => (step) => {
      const node = around(inOrder(step("send", {}, outcome)(), step("last")()))
      return [flowOf(constant(node)).annotate(Flow.SuspendOnFailure, true)]
    }
    const first = await boot(world, parking(identity, Effect.fail("down")))
    await first.begin()
    await first.reaches("run", "suspended")
    await first.stop()
    const { run, control, steps, ...second } = await boot(world, parking(wrapped, Effect.void))
    const { state, ...preview } = await run(control.adoptions.preview("run", {}))
    expect(preview).toMatchObject({ steps: [{ state: "failed", fate: "kept" }], toRun: ["root.flow.map.then"] })
    await run(control.adoptions.adopt("run", { state, choices: {}, consent: [] }, operator))
    await second.reaches("run", "suspended")
    expect(steps.calls).toEqual([])
    await second.resume()
    await second.reaches("run", "completed")
    expect(steps.keys[0]).toBe(first.steps.keys[0])
  })

  it("gives a new step at an old address a key of its own", async () => {
    const run = await park((step) => inOrder(step("pay", irreversible)(1), signal()))
    const [key] = run.engine().steps.keys
    await run.deploy((step) => inOrder(step("pay", irreversible)(2), step("pay", irreversible)(1), signal()))
    await run.adopt()
    expect(run.engine().steps.keys).toEqual([expect.not.stringMatching(key)])
  })
})

describe("a step before, whose result the recorded steps now take", () => {
  const fed = (amount) => (step) =>
    Node.bindPlanned(step("lookup", {}, Effect.succeed(amount))(), (found) =>
      Node.bindPlanned(step("pay", irreversible)(found), (paid) => inOrder(step("note")(paid), signal()))
    )
  const fixed = (step) =>
    Node.bindPlanned(step("pay", irreversible)(100), (paid) => inOrder(step("note")(paid), signal()))

  it("repeats nothing if the input turns out the same", async () => {
    const run = await park(fixed)
    await run.deploy(fed(100))
    expect(await run.fates()).toEqual([
      ["pay", "unchecked"],
      ["note", "kept"],
      [WaitFor.tag, "kept"]
    ])
    await run.adopt()
    expect(await run.signal()).toBe("completed")
    expect(run.calls()).toEqual(["pay", "note", "lookup"])
  })

  it("quarantines the run again if it does not, and then asks for consent", async () => {
    const run = await park(fixed)
    await run.deploy(fed(200))
    expect(await run.adopt()).toBe("quarantined")
    expect(run.calls()).toEqual(["pay", "note", "lookup"])
    const { steps } = await run.preview()
    expect(steps[1]).toMatchObject({ action: "pay", because: "input_changed", needsConsent: true })
    expect(await run.refusal()).toMatchObject({ code: "consent_required" })
    await run.adopt({ consent: [steps[1].id] })
    expect(await run.signal()).toBe("completed")
    expect(run.calls()).toEqual(["pay", "note", "lookup", "pay"])
  })

  it("stays adopted across a restart while the new step waits", async () => {
    const gated = (step) => inOrder(signal("first"), fixed(step))
    const run = await park(fixed)
    await run.deploy(gated)
    await run.adopt()
    await run.deploy(gated)
    expect(await run.signal()).toBe("suspended")
    expect(await run.signal("first")).toBe("completed")
    expect(run.calls()).toEqual(["pay", "note"])
  })

  it("repeats nothing if the old code comes back before the new step has begun", async () => {
    const paying =
      (...amounts) =>
      (step) =>
        inOrder(...amounts.map((amount) => step("pay", irreversible)(amount)), Flow.park({ reason: "enough" }))
    const run = await park(paying(1))
    await run.deploy(paying(0, 1))
    await run.engine().run(run.engine().control.quarantine("run", { ...operator, reason: "Wait" }))
    await run.adopt()
    await run.deploy(paying(1, 2))
    await run.engine().resume()
    expect(await run.rest()).toBe("quarantined")
    expect(run.calls()).toEqual(["pay"])
  })

  it("starts nothing else if the new step sends the run past a recorded one", async () => {
    const run = await park(fixed)
    await run.deploy((step) =>
      Node.branch(step("route")(), {
        if: () => false,
        then: () => fixed(step),
        else: () => step("refund")()
      })
    )
    expect(await run.adopt()).toBe("quarantined")
    await run.engine().resume()
    expect(await run.rest()).toBe("quarantined")
    expect(run.calls()).toEqual(["pay", "note", "route"])
    expect(await run.fates()).toContainEqual(["pay", "not_reached"])
  })
})
