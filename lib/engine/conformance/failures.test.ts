import * as Cause from "effect/Cause"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Latch from "effect/Latch"
import * as Schema from "effect/Schema"
import { describe, expect, it } from "vitest"
import { Action, DurableDeferred, Flow, FlowRuntime, WaitFor } from "../../flow/index.ts"
import { Node } from "../../plan/index.ts"
import { operator } from "../test-support/world.ts"
import {
  confirm,
  flowOf,
  handlerLayer,
  id,
  launch,
  launchHandler,
  resultOf,
  signalled,
  stage,
  step
} from "./test-support/stage.ts"

const Work = Action.make("work", { payload: { name: Schema.String }, success: Schema.String, error: Schema.String })

describe("SuspendOnFailure", () => {
  const parking = (body) => flowOf(body).annotate(Flow.SuspendOnFailure, true)
  const failingOnce = (action, failure = Effect.fail("down")) => {
    const attempts = []
    const layer = action.toLayer(() =>
      Effect.flatMap(Action.CurrentAttempt, (attempt) => (attempts.push(attempt) > 1 ? Effect.succeed("up") : failure))
    )
    return { attempts, layer }
  }

  it.each([
    ["failure", Effect.fail("down")],
    ["defect", Effect.die("down")]
  ])("parks on a %s, and only an operator's resume gives the step a new attempt", async (_, failure) => {
    const { attempts, layer } = failingOnce(Work, failure)
    const run = await launch(parking(Node.andThen(step("once"), Work.call({ name: "a" }))), {}, layer)
    expect(await run.rests()).toMatchObject({ status: "suspended" })
    await run.restart()
    await run.engine.run(run.flow.resume(id, { delegated: true }))
    await run.rests()
    expect(attempts).toEqual([1])
    await run.engine.run(run.flow.resume(id))
    expect(await run.result()).toEqual({ value: "up" })
    expect({ attempts, calls: run.calls }).toEqual({ attempts: [1, 2], calls: ["once"] })
  })

  it("keeps a sibling's question open while it is parked on a failure", async () => {
    const { layer } = failingOnce(Work)
    const run = await launch(parking(Node.all({ work: Work.call({ name: "a" }), ok: confirm("ok") })), {}, layer)
    await run.rests()
    const question = (await run.world.waits(id)).find(({ reason }) => reason === "approval")
    await run.engine.run(run.engine.control.answer(question.id, true, operator))
    await run.rests()
    await run.engine.run(run.flow.resume(id))
    expect(await run.result()).toEqual({ value: { work: "up", ok: true } })
  })

  it("keeps the other members of a race that failed, for the resume to go on with", async () => {
    const Flaky = Action.make("flaky", { payload: {}, error: Schema.String })
    let tries = 0
    const layer = Flaky.toLayer(() => (++tries > 1 ? Effect.never : Effect.fail("down")))
    const run = await launch(parking(Node.race({ work: Flaky.call({}), go: signalled("go") })), {}, layer)
    await run.rests()
    await run.engine.run(run.flow.resume(id))
    await run.signal("go", "signal")
    expect(await run.result()).toEqual({ value: "signal" })
  })

  it("does not run a keyless irreversible step again", async () => {
    const Pay = Action.make("pay", { payload: {}, success: Schema.String, error: Schema.String, tier: "irreversible" })
    const { attempts, layer } = failingOnce(Pay)
    const run = await launch(parking(Pay.call({})), {}, layer)
    await run.rests()
    await run.engine.exit(run.flow.resume(id))
    expect((await run.rests()).status).not.toBe("completed")
    expect(attempts).toEqual([1])
  })

  it("does not park on a failure that the plan catches", async () => {
    expect(await resultOf(parking(Node.catch(step("fail"), { onFailure: Node.succeed })))).toEqual({ value: "fail" })
  })
})

describe("CaptureDefects", () => {
  const counted = async (flow) => {
    let runs = 0
    const dying = Action.make({ name: "dying", execute: Effect.suspend(() => Effect.die(`bug ${++runs}`)) })
    const handler = Effect.andThen(Effect.exit(dying), DurableDeferred.await(WaitFor.deferred("go")))
    const on = await stage(handlerLayer(flow, handler))
    await on.engine.run(flow.execute({}, { executionId: id, discard: true }))
    await on.rests()
    await on.signal("go")
    await on.engine.reaches(id, "completed")
    return runs
  }

  it("records an action's defect by default, and lets it escape unrecorded when it is off", async () => {
    const flow = flowOf(step("unused"))
    expect(await counted(flow)).toBe(1)
    expect(await counted(flow.annotate(Flow.CaptureDefects, false))).toBe(2)
  })

  it("lets a defect reach the caller when it is off, even of a flow that parks on failure", async () => {
    const flow = flowOf(step("die")).annotate(Flow.CaptureDefects, false).annotate(Flow.SuspendOnFailure, true)
    expect(await resultOf(flow)).toMatchObject({ defect: { message: "die" } })
  })
})

describe("the round's scope", () => {
  const tracked = async (plan) => {
    const log = []
    const note = (text) => Effect.sync(() => void log.push(text))
    const layer = Work.toLayer(({ name }) =>
      Flow.withRollback(name === "bad" ? Effect.fail("bad") : Effect.succeed(name), (value, cause) =>
        note(`undo ${value}: ${Cause.hasInterruptsOnly(cause) ? "cancelled" : String(Cause.squash(cause))}`)
      )
    )
    return Object.assign(await launch(plan, {}, layer), { log })
  }
  const two = Node.andThen(Work.call({ name: "a" }), Work.call({ name: "b" }))

  it("rolls back in reverse after a failure, though the round was parked between", async () => {
    const run = await tracked(Node.andThen(two, Node.andThen(signalled("go"), Work.call({ name: "bad" }))))
    await run.rests()
    expect(run.log).toEqual([])
    await run.signal("go")
    await run.result()
    expect(run.log).toEqual(["undo b: bad", "undo a: bad"])
  })

  it("rolls back when a parked run is cancelled", async () => {
    const run = await tracked(Node.andThen(two, signalled("never")))
    await run.rests()
    await run.engine.run(run.flow.interrupt(id))
    await run.result()
    expect(run.log).toEqual(["undo b: cancelled", "undo a: cancelled"])
  })

  it.each([
    ["a success", two],
    ["a handoff, even if a later round fails", Node.andThen(two, flowOf(step("fail"), "next").to({}))]
  ])("discards its rollbacks at %s", async (_, plan) => {
    const run = await tracked(plan)
    await run.result()
    expect(run.log).toEqual([])
  })

  it("runs a finalizer once, with its own services and the round's exit, however often its code was entered", async () => {
    const log = []
    const Name = Context.Service("Name")
    const finalizer = (exit) => Name.use((name) => Effect.sync(() => log.push([name, exit])))
    const run = await launchHandler(
      Effect.andThen(
        Effect.provideService(Flow.addFinalizer(finalizer), Name, "kept"),
        DurableDeferred.await(WaitFor.deferred("go"))
      )
    )
    await run.rests()
    await run.signal("go", 1)
    await run.result()
    expect(log).toEqual([["kept", Exit.succeed(1)]])
  })

  it("holds what provideScope acquires until the round ends, and an action's own scope only until the action does", async () => {
    const log = []
    const resource = (name) => Effect.acquireRelease(Effect.void, () => Effect.sync(() => log.push(name)))
    const layer = Work.toLayer(() =>
      Effect.as(Effect.andThen(Flow.provideScope(resource("round")), resource("action")), "")
    )
    const run = await launch(Node.andThen(Work.call({ name: "a" }), signalled("go")), {}, layer)
    await run.rests()
    expect(log).toEqual(["action"])
    await run.signal("go")
    await run.result()
    expect(log).toEqual(["action", "round"])
  })

  it("lets a rollback take durable steps, in the data-last form of a flow's own method", async () => {
    const undone = []
    const undo = (value) => Action.make({ name: "undo", execute: Effect.sync(() => void undone.push(value)) })
    const booked = Effect.succeed("seat").pipe(flowOf(step("unused")).withRollback(undo))
    const run = await launchHandler(Effect.andThen(booked, Effect.fail("no")))
    expect(await run.result()).toEqual({ error: "no" })
    expect(undone).toEqual(["seat"])
  })
})

describe("suspending by hand", () => {
  it("parks under the declared annotation until a resume", async () => {
    let isReady = false
    const run = await launchHandler(
      Effect.gen(function* () {
        if (isReady) return "ready"
        yield* FlowRuntime.annotateWaiting({ reason: "quota", wakeAt: 5, token: "t" })
        return yield* Effect.catchCause(Flow.suspend(yield* FlowRuntime.FlowInstance), () => Effect.succeed("caught"))
      })
    )
    expect(await run.rests()).toMatchObject({ status: "suspended", waitReason: "quota", wakeAt: 5 })
    isReady = true
    await run.engine.run(run.flow.resume(id))
    expect(await run.result()).toEqual({ value: "ready" })
  })

  it("waits for the actions that are already running", async () => {
    const gate = Latch.makeUnsafe()
    let runs = 0
    const slow = Action.make({ name: "slow", execute: Effect.suspend(() => (runs++, gate.await)) })
    const run = await launchHandler(
      Effect.as(Effect.all([slow, DurableDeferred.await(WaitFor.deferred("go"))], { concurrency: 2 }), "both")
    )
    await run.waitsWhen((waits) => waits.length === 1)
    gate.openUnsafe()
    await run.rests()
    await run.signal("go")
    expect({ ...(await run.result()), runs }).toEqual({ value: "both", runs: 1 })
  })
})
