import * as Cause from "effect/Cause"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Schema from "effect/Schema"
import { describe, expect, it, onTestFinished, vi } from "vitest"
import { Action, WaitFor } from "../../flow/index.ts"
import { Node } from "../../plan/index.ts"
import { Reader } from "../../store/Reader.ts"
import { Engine } from "../index.ts"
import { flowOf, makeSteps } from "../test-support/steps.ts"
import { makeWorld, operator } from "../test-support/world.ts"

/** Crashes an engine in the body of the step "cut", and starts another. */
const cutOff = async (policies) => {
  const world = await makeWorld()
  const steps = makeSteps()
  const [before, cut, after] = [steps.step("before"), steps.step("cut", policies), steps.step("after")]
  const flow = flowOf(() =>
    Node.andThen(
      before(),
      Node.bindPlanned(cut(), (value) => Node.all({ value: Node.succeed(value), after: after(value) }))
    )
  )
  const gate = steps.hold("cut")
  const first = await world.start(steps.layer(flow))
  await first.run(flow.execute({}, { executionId: "run", discard: true }))
  await gate.entered
  await first.crash()
  gate.release()
  const engine = await world.start(steps.layer(flow))
  return { world, steps, engine, result: () => engine.exit(flow.execute({}, { executionId: "run" })) }
}

const defectOf = (exit) => (Exit.isFailure(exit) ? Cause.squash(exit.cause) : undefined)

describe("an attempt that a crash cut off", () => {
  it.each([
    ["sealed", {}],
    ["compensable", { tier: "compensable" }],
    ["irreversible with a key", { tier: "irreversible", idempotencyKey: "k" }]
  ])("runs again under the same attempt and invocation key if it is %s", async (_, policies) => {
    const { world, steps, result } = await cutOff(policies)
    expect(await result()).toEqual(Exit.succeed({ value: "cut", after: "after" }))
    expect(steps.calls).toEqual(["before", "cut", "cut", "after"])
    expect(steps.keys[2]).toBe(steps.keys[1])
    const step = (await world.history("run")).steps.get(steps.keys[1])
    expect(step.attempts.map(({ data, state }) => [data.attempt, state])).toEqual([[1, "outcome"]])
  })

  describe("if it is irreversible and has no key", () => {
    const unknown = async (policies = {}) => {
      const scene = await cutOff({ tier: "irreversible", ...policies })
      expect(await scene.engine.rests("run")).toMatchObject({ status: "quarantined", unknownOutcomes: 1 })
      const decide = (decision) => scene.engine.control.decide("run", scene.steps.keys[1], decision, operator)
      return { ...scene, decide }
    }

    it("never runs again by itself, and a bare resume is refused", async () => {
      const { world, engine, steps } = await unknown()
      expect(await world.quarantines("run")).toMatchObject([
        { cause: "outcome_unknown", steps: [{ action: "cut", key: steps.keys[1] }] }
      ])
      expect(await engine.run(Effect.flip(engine.control.resume("run", operator)))).toMatchObject({
        code: "outcome_unknown"
      })
      expect((await world.runRow("run")).status).toBe("quarantined")
      expect(steps.calls).toEqual(["before", "cut"])
    })

    it("goes on with the result that a person enters, once that fits its schema", async () => {
      const { world, engine, steps, decide, result } = await unknown({ success: Schema.String })
      expect(await engine.run(Effect.flip(decide({ _tag: "happened", result: 7 })))).toMatchObject({
        code: "result_invalid"
      })
      await engine.run(decide({ _tag: "happened", result: "found" }))
      expect(await result()).toEqual(Exit.succeed({ value: "found", after: "after" }))
      expect(steps.calls).toEqual(["before", "cut", "after"])
      expect((await world.runRow("run")).unknownOutcomes).toBe(0)
      expect(await world.client.audit.findMany()).toMatchObject([{ action: "decide", actor: operator.actor }])
      expect(await engine.run(Effect.flip(decide({ _tag: "fail" })))).toMatchObject({ code: "outcome_known" })
    })

    it("runs once more, under the same key, when a person says that it did not happen", async () => {
      const { engine, steps, decide, result } = await unknown()
      await engine.run(decide({ _tag: "did_not_happen" }))
      expect(Exit.isSuccess(await result())).toBe(true)
      expect(steps.calls).toEqual(["before", "cut", "cut", "after"])
      expect(steps.keys[2]).toBe(steps.keys[1])
    })

    it("fails when a person says so", async () => {
      const { engine, steps, decide, result } = await unknown()
      await engine.run(decide({ _tag: "fail" }))
      expect(defectOf(await result())).toBeInstanceOf(Action.IrreversibleRetryRequiresIdempotencyKey)
      expect(steps.calls).toEqual(["before", "cut"])
    })

    it("stays marked as unknown when its run is cancelled", async () => {
      const { engine } = await unknown()
      await engine.run(engine.control.cancel("run", operator))
      expect(await engine.reaches("run", "cancelled")).toMatchObject({ unknownOutcomes: 1 })
    })
  })
})

describe("a run that the process keeps dying on", () => {
  it("is quarantined after five deaths without progress, and a bystander is spared", async () => {
    const world = await makeWorld()
    const steps = makeSteps()
    const [poison, slow] = [steps.step("poison"), steps.step("slow")]
    const flows = [flowOf(() => poison(), "poison"), flowOf(() => slow(), "bystander")]
    for (let death = 1; death <= 5; death++) {
      const gates = [steps.hold("poison"), steps.hold("slow")]
      const engine = await world.start(steps.layer(...flows))
      if (death === 1)
        for (const flow of flows) await engine.run(flow.execute({}, { executionId: flow._tag, discard: true }))
      await gates[0].entered
      if (death <= 3) await gates[1].entered
      else expect((await world.runRow("bystander")).status).toBe("pending")
      await engine.crash()
    }
    steps.hold("slow").release()
    steps.hold("poison").release()
    const engine = await world.start(steps.layer(...flows))
    await engine.reaches("bystander", "completed")
    expect(await world.quarantines("poison")).toMatchObject([{ cause: "crash_loop" }])
    expect(steps.calls.filter((name) => name === "poison")).toHaveLength(5)
    await engine.run(engine.control.resume("poison", operator))
    await engine.reaches("poison", "completed")
  })

  it("is not, while it makes progress between deaths", async () => {
    const world = await makeWorld()
    const steps = makeSteps()
    const chain = Array.from({ length: 7 }, (_, position) => steps.step(`s${position}`))
    const flow = flowOf(() => chain.map((step) => step()).reduce((first, next) => Node.andThen(first, next)))
    for (let death = 0; death < 7; death++) {
      const gate = steps.hold(`s${death}`)
      const engine = await world.start(steps.layer(flow))
      await engine.run(flow.execute({}, { executionId: "run", discard: true }))
      await gate.entered
      await engine.crash()
      gate.release()
    }
    expect((await (await world.start(steps.layer(flow))).rests("run")).status).toBe("completed")
  })
})

describe("a damaged record", () => {
  const parked = async () => {
    const world = await makeWorld()
    const steps = makeSteps()
    const [first, second] = [steps.step("first"), steps.step("second")]
    const flow = flowOf(() =>
      Node.bindPlanned(first(), (value) => Node.andThen(WaitFor.action.call({ name: "go" }), second(value)))
    )
    const engine = await world.start(steps.layer(flow))
    await engine.run(flow.execute({}, { executionId: "run", discard: true }))
    await engine.rests("run")
    const damage = async (data, kind = "outcome") => {
      await world.client.entry.updateMany({ where: { kind }, data })
      await engine.run(engine.control.signal("run", "go", null, operator))
      await engine.reaches("run", "quarantined")
      expect(await world.quarantines("run")).toMatchObject([{ cause: "evidence_corrupt" }])
    }
    return { world, steps, engine, flow, damage }
  }
  const exitOf = (value) => ({ exit: JSON.stringify({ _tag: "Success", value }) })

  it("quarantines its run, and after a resume the step fails and does not run again", async () => {
    const { steps, engine, flow, damage } = await parked()
    await damage(exitOf("tampered"))
    await engine.run(engine.control.resume("run", operator))
    expect(defectOf(await engine.exit(flow.execute({}, { executionId: "run" })))).toBeInstanceOf(
      Engine.AttemptEvidenceQuarantined
    )
    expect(steps.calls).toEqual(["first"])
  })

  it("lets its run go on once it is restored", async () => {
    const { world, steps, engine, damage } = await parked()
    await damage(exitOf("tampered"))
    await world.client.entry.updateMany({ where: { kind: "outcome" }, data: exitOf("first") })
    await engine.run(engine.control.resume("run", operator))
    await engine.reaches("run", "completed")
    expect(steps.calls).toEqual(["first", "second"])
  })

  it("is not accepted by the resume that lifts a person's hold", async () => {
    const { world, engine, damage } = await parked()
    await damage(exitOf("tampered"))
    await engine.run(engine.control.quarantine("run", { ...operator, reason: "Restoring" }))
    await engine.run(engine.control.resume("run", operator))
    expect(await world.quarantines("run")).toMatchObject([{ cause: "evidence_corrupt" }])
  })

  it.each([
    ["JSON of another form", (client) => client.entry.updateMany({ where: { kind: "nodes" }, data: { data: "7" } })],
    ["an entry that is null", (client) => client.entry.updateMany({ where: { seq: 0 }, data: { data: "null" } })],
    ["no entry for its plan", (client) => client.entry.deleteMany({ where: { kind: "plan" } })],
    ["no entries", (client) => client.entry.deleteMany()],
    [
      "a plan that is gone",
      (client) => client.entry.updateMany({ where: { kind: "plan" }, data: { data: `{"digest":"x"}` } })
    ],
    ["a wait that is not JSON", (client) => client.wait.updateMany({ data: { detail: "{" } })]
  ])("is found in a run with %s", async (_, harm) => {
    const { world, engine } = await parked()
    await harm(world.client)
    await engine.run(engine.control.resume("run", operator))
    await engine.reaches("run", "quarantined")
    expect(await world.quarantines("run")).toMatchObject([{ cause: "evidence_corrupt" }])
  })

  it("is not blamed for a bug's TypeError, and the run goes on once that is mended", async () => {
    const { world, engine, steps } = await parked()
    const bug = vi.spyOn(Reader.prototype, "roundOf").mockRejectedValue(new TypeError("x is not a function"))
    onTestFinished(() => bug.mockRestore())
    await engine.run(engine.control.signal("run", "go", null, operator))
    await engine.reaches("run", "quarantined")
    expect(await world.quarantines("run")).toEqual([
      { cause: "crash_loop", message: "The engine failed while driving this run: x is not a function" }
    ])
    bug.mockRestore()
    await engine.run(engine.control.resume("run", operator))
    await engine.reaches("run", "completed")
    expect(steps.calls).toEqual(["first", "second"])
  })

  it("can be cancelled even if it cannot be read at all", async () => {
    const { engine, damage } = await parked()
    await damage({ data: "{" }, "nodes")
    await engine.run(engine.control.cancel("run", operator))
    expect((await engine.reaches("run", "cancelled")).owedRollbacks).toBeFalsy()
  })
})

describe("a run whose code is not loaded", () => {
  const orphan = async () => {
    const world = await makeWorld()
    const steps = makeSteps()
    const last = steps.step("last")
    const flow = flowOf(() => Node.andThen(WaitFor.action.call({ name: "go" }), last()))
    const first = await world.start(steps.layer(flow))
    await first.run(flow.execute({}, { executionId: "run", discard: true }))
    await first.rests("run")
    await first.stop()
    return { world, steps, flow }
  }

  it("stays parked, shows why, keeps its signal, and goes on when the flow is back", async () => {
    const { world, steps, flow } = await orphan()
    const without = await world.start(steps.layer())
    await without.run(without.control.signal("run", "go", null, operator))
    expect(await without.until(async () => (await world.runRow("run")).waitReason)).toBe("not_registered")
    await without.stop()
    await (await world.start(steps.layer(flow))).reaches("run", "completed")
  })

  it("waits for an implementation that is filed late, where no host says when all are there", async () => {
    const { world, steps, flow } = await orphan()
    const engine = await world.start(makeSteps().layer(flow), { unhosted: true })
    await engine.run(engine.control.signal("run", "go", null, operator))
    expect(await engine.until(async () => (await world.runRow("run")).waitReason)).toBe("not_registered")
    await engine.run(
      Effect.provide(
        Effect.promise(() => engine.reaches("run", "completed")),
        steps.layer()
      )
    )
    expect(steps.calls).toEqual(["last"])
  })
})
