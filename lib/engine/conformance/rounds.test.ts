import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as Option from "effect/Option"
import * as Schema from "effect/Schema"
import { describe, expect, it } from "vitest"
import { Action, Deadline, DurableDeferred, Flow, FlowRuntime, Interpreter, WaitFor } from "../../flow/index.ts"
import { Node } from "../../plan/index.ts"
import { epoch } from "../test-support/world.ts"
import {
  flowOf,
  handlerLayer,
  id,
  launch,
  launchHandler,
  resultOf,
  signalled,
  sleep,
  step
} from "./test-support/stage.ts"

const hour = 3_600_000

const counter = (options = {}, between = Node.succeed(null)) => {
  const Count = Flow.make("count", {
    payload: { n: Schema.Number },
    success: Schema.Number,
    ...options,
    body: ({ n }) => (n >= 3 ? Flow.done(n) : Node.andThen(between, Count.to({ n: n + 1 })))
  })
  return Count
}

describe("call", () => {
  const Double = Flow.make("double", {
    payload: { n: Schema.Number },
    success: Schema.Json,
    body: ({ n }) => Node.bindPlanned(step("pair", [n, n]), Flow.done)
  })

  it("splices the callee into the caller's run, where its done ends only the callee", async () => {
    const run = await launch(
      Node.bindPlanned(step("n", 2), (n) => Node.bindPlanned(Double.call({ n }), (pair) => step("after", { pair })))
    )
    expect(await run.result()).toEqual({ value: { pair: [2, 2] } })
    expect(await run.children()).toEqual([])
  })

  it("hands off from a callee that ends the caller's body", async () => {
    expect(await resultOf(counter().call({ n: 0 }))).toEqual({ value: 3 })
  })
})

describe("child", () => {
  it("parks its parent, is found again after a restart, and wakes the parent when it settles", async () => {
    const Grandchild = flowOf(Node.andThen(step("once"), signalled("go")), "grandchild")
    const run = await launch(flowOf(Grandchild.child({}), "child").child({}))
    await run.began("once")
    const [, grandchild] = await run.children()
    await run.rests(grandchild.id)
    expect(await run.rests()).toMatchObject({ status: "suspended" })
    await run.restart()
    await run.signal("go", "up", grandchild.id)
    expect(await run.result()).toEqual({ value: "up" })
    expect(run.calls).toEqual(["once"])
  })

  it("gives the parent a typed failure that it can catch", async () => {
    const plan = Node.catch(flowOf(step("fail"), "child").child({}), { onFailure: (error) => Node.succeed({ error }) })
    expect(await resultOf(plan)).toEqual({ value: { error: "fail" } })
  })

  it("may recurse, and runs equal calls at two places as two children", async () => {
    const Tree = Flow.make("tree", {
      payload: { depth: Schema.Number },
      success: Schema.Number,
      body: ({ depth }) => {
        if (depth === 0) return Node.succeed(1)
        const half = Tree.child({ depth: depth - 1 })
        return Node.map(Node.all({ a: half, b: half }), ({ a, b }) => a + b)
      }
    })
    const run = await launch(Tree, { depth: 3 })
    expect(await run.result()).toEqual({ value: 8 })
    expect(await run.children()).toHaveLength(14)
  })

  const Waiter = flowOf(signalled("never"), "waiter")
  const Spawn = Action.make("spawn", { payload: {} })
  const spawning = Layer.merge(
    Interpreter.layer(Waiter),
    Spawn.toLayer(() => Effect.asVoid(Effect.orDie(Waiter.start({}))))
  )
  const family = async () => {
    const plan = Node.andThen(Spawn.call({}), Node.race({ child: Waiter.child({}), end: signalled("end") }))
    const run = await launch(plan, {}, spawning)
    await run.rests()
    const [started, awaited] = await run.children()
    return { run, started, awaited }
  }

  it("is cancelled when its parent ends, while one begun with start is spared", async () => {
    const { run, started, awaited } = await family()
    await run.signal("end")
    await run.result()
    await run.engine.reaches(awaited.id, "cancelled")
    expect(await run.rests(started.id)).toMatchObject({ status: "suspended", cancelRequestedAt: null })
  })

  it("is cancelled with its parent, as is one begun with start", async () => {
    const { run, started, awaited } = await family()
    await run.engine.run(run.flow.interrupt(id))
    await Promise.all([started, awaited].map((child) => run.engine.reaches(child.id, "cancelled")))
    expect(await run.result()).toEqual({ interrupted: true })
  })

  it("is begun once by an action that executes it and is entered again", async () => {
    const Inner = flowOf(signalled("go"), "inner")
    const run = await launchHandler(
      Action.make({ name: "outer", success: Schema.Json, execute: Effect.orDie(Inner.execute({})) }),
      Interpreter.layer(Inner)
    )
    await run.rests()
    await run.restart()
    await run.signal("go", "inner", (await run.children())[0].id)
    expect(await run.result()).toEqual({ value: "inner" })
    expect(await run.children()).toHaveLength(1)
  })

  it("is refused when it would close a cycle", async () => {
    const [Parent, Child] = [flowOf(step("unused")), flowOf(step("unused"), "child")]
    const closing = Effect.flip(Parent.execute({}, { executionId: id }))
    const run = await launchHandler(
      Child.execute({}, { executionId: "kid" }),
      handlerLayer(
        Child,
        Effect.map(closing, ({ _tag, code, path }) => ({ _tag, code, path }))
      )
    )
    expect(await run.result()).toEqual({
      value: { _tag: "@smthrs/flow/FlowCycleDetected", code: "flow_cycle_detected", path: [id, "kid", id] }
    })
  })
})

describe("rounds", () => {
  it("allow the ordinals below maxRounds, and no more", async () => {
    expect(await resultOf(counter({ maxRounds: 4 }), { n: 0 })).toEqual({ value: 3 })
    const { defect } = await resultOf(counter({ maxRounds: 3 }), { n: 0 })
    expect(defect).toBeInstanceOf(Flow.MaxRoundsExceeded)
    expect(defect).toMatchObject({ code: "max_rounds_exceeded", lineageId: id, maxRounds: 3, roundOrdinal: 3 })
  })

  it("have the budget of the first flow", async () => {
    expect(await resultOf(counter({ maxRounds: 1 }).to({ n: 0 }))).toEqual({ value: 3 })
    expect(await resultOf(flowOf(counter().to({ n: 0 }), "flow", { maxRounds: 2 }))).toMatchObject({
      defect: { code: "max_rounds_exceeded" }
    })
  })

  it("each have an execution id of their own, in one lineage", async () => {
    const Note = Action.make("note", { payload: {} })
    const seen = []
    const noting = Note.toLayer(() => Effect.map(FlowRuntime.FlowInstance, (instance) => void seen.push(instance)))
    await resultOf(counter({}, Note.call({})), { n: 0 }, noting)
    expect(new Set(seen.map(({ executionId }) => executionId)).size).toBe(3)
    expect(seen.map(({ lineageId }) => lineageId)).toEqual([id, id, id])
  })

  it("find a target that was only met in a plan after a restart, and take signals on the first id", async () => {
    const Last = flowOf(signalled("go"), "last")
    const run = await launch(flowOf(Last.to({}), "middle").to({}))
    expect(await run.rests()).toMatchObject({ round: 2 })
    await run.restart()
    expect(Option.getOrThrow(await run.engine.run(run.flow.poll(id)))._tag).toBe("Suspended")
    const token = DurableDeferred.tokenFromExecutionId(WaitFor.deferred("go"), { flow: run.flow, executionId: id })
    await run.engine.run(DurableDeferred.succeed(WaitFor.deferred("go"), { token, value: "last" }))
    expect(await run.result()).toEqual({ value: "last" })
  })

  it("carry a planned value into the next payload, through its codec", async () => {
    const When = Action.make("when", { payload: {}, success: Schema.Date })
    const Year = Flow.make("year", {
      payload: { at: Schema.Date },
      success: Schema.Number,
      body: ({ at }) => Node.succeed(at.getUTCFullYear())
    })
    const plan = Node.bindPlanned(When.call({}), (at) => Year.to({ at }))
    expect(
      await resultOf(
        plan,
        {},
        When.toLayer(() => Effect.succeed(new Date(0)))
      )
    ).toEqual({ value: 1970 })
  })

  it("do not take data in the shape of an outcome for one", async () => {
    const shaped = { _tag: "To", flow: "flow", payload: {} }
    expect(await resultOf(Node.succeed(shaped))).toEqual({ value: shaped })
    expect(Flow.isOutcome(shaped)).toBe(false)
  })

  it("mark what done, park and to settle with", async () => {
    const marks = (node) =>
      Node.map(node, (value) => Flow.isOutcome(value) && Schema.is(Flow.Outcome)(value) && value._tag)
    const plan = Node.all({ a: marks(Flow.done(1)), b: marks(Flow.park("why")), c: marks(counter().to({ n: 1 })) })
    expect(await resultOf(plan)).toEqual({ value: { a: "Done", b: "Park", c: "To" } })
  })

  it("keep the first flow's capability ceiling across handoffs and a restart", async () => {
    const granted = []
    const resolveLayers = ({ kind, capabilities }) => (kind === "ActionCall" && granted.push(capabilities), [])
    const Last = flowOf(signalled("go"), "last", { capabilities: ["fs:*", "net:get:*"] })
    const First = flowOf(flowOf(Last.to({}), "middle").to({}), "flow", { capabilities: ["fs:read:*"] })
    const run = await launch(First, {}, Interpreter.layer(Last, { resolveLayers }))
    await run.rests()
    await run.restart()
    await run.signal("go")
    await run.result()
    expect(new Set(granted.map(String))).toEqual(new Set(["fs:read:*"]))
  })
})

describe("park", () => {
  it.each([[Flow.park("budget", "t1")], [Flow.park({ reason: "budget", token: "t1" })]])(
    "parks under its reason, and parks again on a resume that takes the same path",
    async (park) => {
      const run = await launch(Node.andThen(step("once"), park))
      await run.rests()
      await run.engine.run(run.flow.resume(id))
      expect(await run.rests()).toMatchObject({ status: "suspended", waitReason: "budget" })
      expect(await run.world.waits(id)).toMatchObject([{ reason: "budget", detail: { token: "t1" } }])
      expect(run.calls).toEqual(["once"])
    }
  )
})

describe("a deadline", () => {
  const exceeded = {
    _tag: "@smthrs/flow/DeadlineExceeded",
    code: "deadline_exceeded",
    deadlineMs: hour,
    startedAtMs: epoch
  }
  const bounded = (body) => flowOf(body, "flow", { deadline: "1 hour" })

  it("ends a running flow", async () => {
    const run = await launch(bounded(step("slow")))
    await run.began("slow")
    await run.world.advance(hour)
    expect(await run.result()).toMatchObject({ defect: exceeded })
    expect(run.interrupted).toEqual(["slow"])
  })

  it("counts from the first start across a restart, and cancels the children of a parked flow", async () => {
    const run = await launch(bounded(flowOf(signalled("never"), "child").child({})))
    await run.rests()
    await run.restart("59 minutes")
    await run.engine.run(run.flow.resume(id))
    expect(await run.rests()).toMatchObject({ status: "suspended" })
    await run.world.advance("1 minute")
    expect(await run.result()).toMatchObject({ defect: exceeded })
    await run.engine.reaches((await run.children())[0].id, "cancelled")
  })

  it("is shared by every round", async () => {
    const run = await launch(bounded(counter({ deadline: "9 hours" }, sleep(0.75 * hour)).to({ n: 0 })))
    await run.parksUntil(epoch + 0.75 * hour)
    await run.restart(0.75 * hour)
    await run.parksUntil(epoch + 1.5 * hour)
    await run.world.advance(0.25 * hour)
    expect(await run.result()).toMatchObject({ defect: exceeded })
  })

  it("ends a flow that parks on failure", async () => {
    const run = await launch(bounded(step("fail")).annotate(Flow.SuspendOnFailure, true))
    expect(await run.rests()).toMatchObject({ status: "suspended" })
    await run.world.advance(hour)
    expect(await run.result()).toMatchObject({ defect: exceeded })
  })

  it("can be set by a handler, and read after a restart", async () => {
    const run = await launchHandler(
      Effect.gen(function* () {
        const deadline = yield* Deadline.start({ flowName: "flow", deadline: hour })
        yield* Deadline.within(deadline, "flow")(DurableDeferred.await(WaitFor.deferred("go")))
        return { ...deadline, left: yield* Deadline.remainingMs(deadline) }
      })
    )
    await run.rests()
    await run.restart("10 minutes")
    await run.signal("go")
    expect(await run.result()).toEqual({ value: { startedAtMs: epoch, deadlineMs: hour, left: 3_000_000 } })
  })

  it("bounds nothing when there is none, and ends at once when it has passed", async () => {
    const under = async (options) =>
      (await launchHandler(Deadline.bound({ flowName: "flow", ...options })(Effect.succeed(1)))).result()
    expect(await under({})).toEqual({ value: 1 })
    expect(await under({ deadline: 5, startedAtMs: epoch - 5 })).toMatchObject({
      defect: { code: "deadline_exceeded" }
    })
  })

  it.each([{ deadline: 0 }, { deadline: 1, startedAtMs: Number.NaN }, { deadline: Number.MAX_SAFE_INTEGER }])(
    "dies with a RangeError on %j",
    async (options) => {
      const run = await launchHandler(Deadline.start({ flowName: "flow", ...options }))
      expect(await run.result()).toMatchObject({ defect: { name: "RangeError" } })
    }
  )
})
