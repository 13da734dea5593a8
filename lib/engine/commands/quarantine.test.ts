import * as Effect from "effect/Effect"
import * as Option from "effect/Option"
import { describe, expect, it } from "vitest"
import { HumanTask, Sleep, WaitFor } from "../../flow/index.ts"
import { Node } from "../../plan/index.ts"
import { flowOf, makeSteps } from "../test-support/steps.ts"
import { makeWorld, operator } from "../test-support/world.ts"

const look = { ...operator, reason: "Checking with finance" }

const started = async (build) => {
  const world = await makeWorld()
  const steps = makeSteps()
  const [slow, next] = [steps.step("slow", { tier: "irreversible" }), steps.step("next")]
  const flow = flowOf(() => build({ slow, next }))
  const gate = steps.hold("slow")
  const engine = await world.start(steps.layer(flow))
  await engine.run(flow.execute({}, { executionId: "run", discard: true }))
  const quarantine = () => engine.run(engine.control.quarantine("run", look))
  const resume = () => engine.run(engine.control.resume("run", operator))
  return { world, steps, flow, gate, engine, quarantine, resume }
}

describe("an operator's quarantine", () => {
  it("lets the step in flight finish and be recorded, and starts no other", async () => {
    const { world, steps, gate, engine, quarantine, resume } = await started(({ slow, next }) =>
      Node.andThen(slow(), next())
    )
    await gate.entered
    await quarantine()
    gate.release()
    await engine.reaches("run", "quarantined")
    expect(steps.calls).toEqual(["slow"])
    expect((await world.history("run")).steps.get(steps.keys[0]).attempts).toMatchObject([{ state: "outcome" }])
    expect(await world.quarantines("run")).toEqual([{ cause: "operator", message: look.reason }])
    await resume()
    await engine.reaches("run", "completed")
    expect(steps.calls).toEqual(["slow", "next"])
    expect(
      (await world.client.audit.findMany({ orderBy: { id: "asc" } })).map(({ action, reason }) => [action, reason])
    ).toEqual([
      ["quarantine", look.reason],
      ["resume", null]
    ])
  })

  it("holds a run whose last step finishes meanwhile", async () => {
    const { gate, engine, quarantine, resume, steps } = await started(({ slow }) => slow())
    await gate.entered
    await quarantine()
    gate.release()
    expect((await engine.rests("run")).status).toBe("quarantined")
    await resume()
    await engine.reaches("run", "completed")
    expect(steps.calls).toEqual(["slow"])
  })

  it("can be lifted while the step is still in flight, which then has one driver", async () => {
    const { gate, engine, quarantine, resume, steps } = await started(({ slow, next }) => Node.andThen(slow(), next()))
    await gate.entered
    await quarantine()
    await resume()
    gate.release()
    await engine.reaches("run", "completed")
    expect(steps.calls).toEqual(["slow", "next"])
  })

  it("outlasts timers, signals, answers, delegated resumes and a restart, and keeps what came", async () => {
    const { world, steps, flow, engine, quarantine } = await started(({ next }) =>
      Node.bindPlanned(
        Node.all({
          timer: Node.map(Sleep.action.call({ millis: 60_000 }), () => "slept"),
          signal: WaitFor.action.call({ name: "go" }),
          answer: HumanTask.action.call({ name: "q", kind: "ask", prompt: "Well?", timeoutMs: 90_000 })
        }),
        (all) => Node.andThen(next(), Node.succeed(all))
      )
    )
    await engine.rests("run")
    await quarantine()
    const question = (await world.waits("run")).find(({ reason }) => reason === "approval")
    await engine.run(engine.control.answer(question.id, "yes", operator))
    await engine.run(engine.control.signal("run", "go", 7, operator))
    await world.advance("1 hour")
    await engine.until(async () => (await world.waits("run")).length === 0)
    await engine.run(flow.resume("run", { delegated: true }))
    await engine.crash()

    const later = await world.start(steps.layer(flow))
    expect(Option.getOrThrow(await later.run(flow.poll("run")))._tag).toBe("Suspended")
    expect((await world.runRow("run")).status).toBe("quarantined")
    expect(steps.calls).toEqual([])
    await later.run(flow.resume("run"))
    expect(await later.run(flow.execute({}, { executionId: "run" }))).toEqual({
      timer: "slept",
      signal: 7,
      answer: "yes"
    })
  })

  it("does not stop a cancel, and is refused for a run that has ended", async () => {
    const { world, engine, quarantine } = await started(() => WaitFor.action.call({ name: "go" }))
    await engine.rests("run")
    await quarantine()
    await engine.run(engine.control.cancel("run", operator))
    await engine.reaches("run", "cancelled")
    expect(await world.quarantines("run")).toEqual([])
    expect(await engine.run(Effect.flip(engine.control.quarantine("run", look)))).toMatchObject({ code: "run_ended" })
  })

  it("stays when another cause is cleared", async () => {
    const { world, steps, flow, gate, engine } = await started(({ slow }) => slow())
    await gate.entered
    await engine.crash()
    const later = await world.start(steps.layer(flow))
    await later.rests("run")
    await later.run(later.control.quarantine("run", look))
    await later.run(later.control.decide("run", steps.keys[0], { _tag: "happened", result: 1 }, operator))
    expect(await world.quarantines("run")).toMatchObject([{ cause: "operator" }])
    await later.run(later.control.resume("run", operator))
    await later.reaches("run", "completed")
  })
})
