import * as Cause from "effect/Cause"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Latch from "effect/Latch"
import * as Option from "effect/Option"
import { describe, expect, it } from "vitest"
import { Action, Flow, WaitFor } from "../../flow/index.ts"
import { Node } from "../../plan/index.ts"
import { flowOf, makeSteps } from "../test-support/steps.ts"
import { makeWorld, operator } from "../test-support/world.ts"

const wait = WaitFor.action.call({ name: "go" })
const begin = (engine, flow) => engine.run(flow.execute({}, { executionId: "run", discard: true }))
const statuses = async (world) =>
  Object.fromEntries((await world.client.run.findMany()).map(({ flow, status }) => [flow, status]))
const allRest = (engine, world, count) =>
  engine.until(
    async () => (await world.client.run.count({ where: { status: { notIn: ["pending", "running"] } } })) === count
  )

describe("a cancel", () => {
  it("interrupts a running step, and the run polls as an interruption", async () => {
    const world = await makeWorld()
    const steps = makeSteps()
    const [slow, next] = [steps.step("slow"), steps.step("next")]
    const flow = flowOf(() => Node.andThen(slow(), next()))
    const gate = steps.hold("slow")
    const engine = await world.start(steps.layer(flow))
    await begin(engine, flow)
    await gate.entered
    await engine.run(flow.interrupt("run"))
    await engine.reaches("run", "cancelled")
    const { exit } = Option.getOrThrow(await engine.run(flow.poll("run")))
    expect(Exit.isFailure(exit) && Cause.hasInterruptsOnly(exit.cause)).toBe(true)
    expect(steps.calls).toEqual(["slow"])
  })

  it("reaches a later round, its children's children, and runs that it started", async () => {
    const world = await makeWorld()
    const steps = makeSteps()
    const [grandchild, started] = [flowOf(() => wait, "grandchild"), flowOf(() => wait, "started")]
    const child = flowOf(() => grandchild.child({}), "child")
    const starts = steps.step("starts", {}, started.start({}))
    const second = flowOf(() => child.child({}), "second")
    const flow = flowOf(() => Node.andThen(starts(), second.to({})))
    const engine = await world.start(steps.layer(flow, started))
    await begin(engine, flow)
    await allRest(engine, world, 4)
    await engine.run(flow.interrupt("run"))
    await engine.until(async () => (await world.client.run.count({ where: { status: "cancelled" } })) === 4)
    expect((await world.runRow("run")).round).toBe(1)
  })

  it("comes to awaited children, but not to started ones, when their parent fails", async () => {
    const world = await makeWorld()
    const steps = makeSteps()
    const [child, started] = [flowOf(() => wait, "child"), flowOf(() => wait, "started")]
    const starts = steps.step("starts", {}, started.start({}))
    const flow = flowOf(() => Node.all({ a: child.child({}), b: starts(), c: Node.andThen(wait, Node.fail("no")) }))
    const engine = await world.start(steps.layer(flow, started))
    await begin(engine, flow)
    await allRest(engine, world, 3)
    await engine.run(engine.control.signal("run", "go", null, operator))
    await engine.until(async () => (await statuses(world)).child === "cancelled")
    expect(await statuses(world)).toEqual({ flow: "failed", child: "cancelled", started: "suspended" })
  })

  describe("during an irreversible step", () => {
    const cancelling = async (options = {}) => {
      const world = await makeWorld()
      const steps = makeSteps()
      const [pay, next] = [steps.step("pay", { tier: "irreversible" }), steps.step("next")]
      const flow = flowOf(() => Node.andThen(pay(), next()))
      const gate = steps.hold("pay")
      const engine = await world.start(steps.layer(flow), options)
      await begin(engine, flow)
      await gate.entered
      await engine.run(engine.control.cancel("run", operator))
      const payState = async () => (await world.history("run")).steps.get(steps.keys[0]).attempts[0].state
      return { world, steps, flow, gate, engine, payState }
    }

    it("lets it finish and be recorded within the grace period", async () => {
      const { world, steps, gate, engine, payState } = await cancelling()
      await world.advance("29 seconds")
      gate.release()
      expect(await engine.reaches("run", "cancelled")).toMatchObject({ unknownOutcomes: 0 })
      expect([await payState(), steps.calls]).toEqual(["outcome", ["pay"]])
    })

    it("marks its outcome unknown after that", async () => {
      const { world, engine, payState } = await cancelling()
      await world.advance("30 seconds")
      expect(await engine.reaches("run", "cancelled")).toMatchObject({ unknownOutcomes: 1 })
      expect(await payState()).toBe("unknown")
    })

    it("keeps an outcome that is being written as the grace period ends", async () => {
      const [isWriting, mayWrite] = [Latch.makeUnsafe(), Latch.makeUnsafe()]
      const intercept = (commit) => async (batch) => {
        if (batch.some((change) => change._tag === "Append" && change.entry().kind === "outcome")) {
          isWriting.openUnsafe()
          await Effect.runPromise(mayWrite.await)
        }
        return commit(batch)
      }
      const { world, gate, engine, payState } = await cancelling({ intercept })
      gate.release()
      await Effect.runPromise(isWriting.await)
      await world.advance("30 seconds")
      mayWrite.openUnsafe()
      expect(await engine.reaches("run", "cancelled")).toMatchObject({ unknownOutcomes: 0 })
      expect(await payState()).toBe("outcome")
    })

    it("is carried out after a crash", async () => {
      const { world, steps, flow, engine } = await cancelling()
      await engine.crash()
      expect(await (await world.start(steps.layer(flow))).reaches("run", "cancelled")).toMatchObject({
        unknownOutcomes: 1
      })
      expect(steps.calls).toEqual(["pay"])
    })
  })

  describe("of a parked run with rollbacks", () => {
    const parked = async () => {
      const world = await makeWorld()
      const steps = makeSteps()
      const undone = []
      const undo = (value) =>
        Action.make({ name: "undo", tier: "irreversible", execute: Effect.sync(() => void undone.push(value)) })
      const [flight, hotel] = ["flight", "hotel"].map((name) =>
        steps.step(name, {}, Flow.withRollback(Effect.succeed(name), undo))
      )
      const flow = flowOf(() => flight().pipe(Node.andThen(hotel()), Node.andThen(wait)))
      const engine = await world.start(steps.layer(flow))
      await begin(engine, flow)
      await engine.rests("run")
      return { world, steps, flow, engine, undone }
    }

    it("runs them once, last first, and records the steps that they run", async () => {
      const { world, flow, engine, undone } = await parked()
      await engine.run(flow.resume("run"))
      await engine.rests("run")
      await engine.run(flow.interrupt("run"))
      await engine.reaches("run", "cancelled")
      expect(undone).toEqual(["hotel", "flight"])
      const { steps, lostCleanups } = await world.history("run")
      expect([...steps.values()].filter(({ attempts }) => attempts[0].data.action === "undo")).toHaveLength(2)
      expect(lostCleanups).toEqual([])
    })

    it.each(["crash", "stop"])("shows that they were lost with the process after a %s", async (end) => {
      const { world, steps, flow, engine, undone } = await parked()
      await engine[end]()
      const later = await world.start(steps.layer(flow))
      await later.run(flow.interrupt("run"))
      await later.reaches("run", "cancelled")
      expect(undone).toEqual([])
      expect((await world.history("run")).lostCleanups.map(({ action }) => action)).toEqual(["flight", "hotel"])
    })
  })
})
