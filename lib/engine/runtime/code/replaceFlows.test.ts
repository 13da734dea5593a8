import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Latch from "effect/Latch"
import * as Layer from "effect/Layer"
import * as Redacted from "effect/Redacted"
import * as Schema from "effect/Schema"
import * as SchemaGetter from "effect/SchemaGetter"
import * as Scope from "effect/Scope"
import { expect, onTestFinished, test, vi } from "vitest"
import { Action, DurableQueue, Flow, Interpreter, WaitFor } from "../../../flow/index.ts"
import { Node } from "../../../plan/index.ts"
import { flowOf, makeSteps } from "../../test-support/steps.ts"
import { makeWorld, operator } from "../../test-support/world.ts"

const setUp = async () => {
  const world = await makeWorld()
  const engine = await world.start(Layer.empty)
  const scope = Scope.makeUnsafe()
  onTestFinished(() => Effect.runPromise(Scope.close(scope, Exit.void)))
  const closed: Array<string> = []
  const replace = (name: string, layer: Layer.Layer<never, unknown, any>) => {
    const noted = Layer.effectDiscard(Effect.addFinalizer(() => Effect.sync(() => closed.push(name))))
    const whole = Layer.provide(layer as Layer.Layer<never, unknown>, noted)
    return engine.exit(Scope.provide(engine.control.replaceFlows(whole), scope))
  }
  return {
    world,
    engine,
    closed,
    replace,
    names: () => engine.control.flows().map(({ _tag }) => _tag),
    start: (id: string, payload: Schema.Json = {}) =>
      engine.run(engine.control.start({ flow: "flow", payload, id }, operator)),
    go: (id: string) => engine.run(engine.control.signal(id, "go", null, operator)),
    /** Two reloads on, the first of which has been closed, an older Layer has had its chance to be closed too. */
    outlast: async (layer: Layer.Layer<never, unknown, any>) => {
      await replace("passing", layer)
      await replace("last", layer)
      await expect.poll(() => closed).toContain("passing")
    }
  }
}

const go = () => WaitFor.action.call({ name: "go" })

const version = (make: (step: ReturnType<typeof makeSteps>["step"]) => () => Node.Any, tag?: string) => {
  const steps = makeSteps()
  return { ...steps, layer: steps.layer(flowOf(make(steps.step), tag)) }
}

const payThenTell = () =>
  version((step) => {
    const [pay, tell] = [step("pay", { tier: "irreversible" }), step("tell")]
    return () => Node.andThen(pay(), tell())
  })

test("a step under way finishes once on the old code, whose Layer stays open, and the next runs on the new", async () => {
  const { engine, replace, start, closed, outlast } = await setUp()
  const [old, next] = [payThenTell(), payThenTell()]
  const pay = old.hold("pay")
  await replace("old", old.layer)
  await start("run")
  await pay.entered

  await outlast(next.layer)
  expect(closed).toEqual(["passing"])
  pay.release()
  expect((await engine.rests("run")).status).toBe("completed")
  expect([old.calls, next.calls]).toEqual([["pay"], ["tell"]])
  await expect.poll(() => closed).toEqual(["passing", "old"])
})

test("a Layer that fails leaves nothing registered, and is closed", async () => {
  const { engine, replace, start, closed, names } = await setUp()
  const [good, bad, other] = [payThenTell(), payThenTell(), version(() => go, "other")]
  await replace("good", good.layer)
  const failing = Layer.provide(Layer.effectDiscard(Effect.fail("down")), [bad.layer, other.layer])
  expect(await replace("bad", failing)).toEqual(Exit.fail("down"))

  await start("run")
  await engine.reaches("run", "completed")
  expect([names(), closed, good.calls, bad.calls]).toEqual([["flow"], ["bad"], ["pay", "tell"], []])
})

test("parked runs meet new code as after a deploy: they wait for a removed flow, go on, or are quarantined", async () => {
  const { world, engine, replace, start, names, go: wake } = await setUp()
  const paying = (cents: number) =>
    version((step) => {
      const pay = step("pay", { tier: "irreversible" })
      return () => Node.andThen(pay(cents), go())
    })
  await replace("first", paying(1).layer)
  for (const id of ["fits", "unfit"]) await start(id).then(() => engine.reaches(id, "suspended"))

  await replace("without", Layer.empty)
  expect(names()).toEqual([])
  await wake("fits")
  await engine.until(async () => (await world.waits("fits")).some(({ reason }) => reason === "not_registered"))
  const [same, changed] = [paying(1), paying(2)]
  await replace("back", same.layer)
  await engine.reaches("fits", "completed")

  await replace("changed", changed.layer)
  await wake("unfit")
  await engine.reaches("unfit", "quarantined")
  expect(await world.quarantines("unfit")).toMatchObject([{ cause: "plan_changed" }])
  expect([same.calls, changed.calls]).toEqual([[], []])
})

test("a run that is being checked against code which is then replaced is judged by the new code", async () => {
  const { engine, replace, start, closed, go: wake } = await setUp()
  const [entered, mayLeave] = [Latch.makeUnsafe(), Latch.makeUnsafe()]
  const decodingAfter = (wait: Effect.Effect<unknown>) => {
    // Loading decodes made-up payloads, and the signal's check decodes the run's own once, before its drive does.
    let reads = 0
    const isDrive = (id: string) => id === "17" && ++reads > 1
    const steps = makeSteps()
    const tell = steps.step("tell")
    const order = Schema.String.pipe(
      Schema.decodeTo(Schema.String, {
        decode: SchemaGetter.transformEffect((id: string) => Effect.as(isDrive(id) ? wait : Effect.void, id)),
        encode: SchemaGetter.passthrough()
      })
    )
    const body = () => Node.andThen(go(), tell())
    return steps.layer(Flow.make("flow", { payload: { order }, success: Schema.Any, error: Schema.Any, body }))
  }
  await replace("first", decodingAfter(Effect.void))
  await start("run", { order: "17" })
  await engine.reaches("run", "suspended")
  await replace("second", decodingAfter(Effect.andThen(entered.open, mayLeave.await)))
  await wake("run")
  await engine.run(entered.await)

  await replace("third", decodingAfter(Effect.void))
  await expect.poll(() => closed).toContain("second")
  mayLeave.openUnsafe()
  expect((await engine.reaches("run", "completed", "quarantined")).status).toBe("completed")
})

test("an old worker finishes the item that it has, and takes no other", async () => {
  const { engine, replace, start, closed, outlast } = await setUp()
  const queue = DurableQueue.make({ name: "jobs", payload: {}, idempotencyKey: () => "one" })
  const [entered, mayLeave] = [Latch.makeUnsafe(), Latch.makeUnsafe()]
  const handled: Array<string> = []
  const working = (name: string, body: Effect.Effect<unknown> = Effect.void) => {
    const Offer = Action.make("offer", { payload: {} })
    const handle = () =>
      Effect.asVoid(
        Effect.andThen(
          body,
          Effect.sync(() => handled.push(name))
        )
      )
    return Layer.mergeAll(
      Offer.toLayer(() => DurableQueue.process(queue, {})),
      Interpreter.layer(flowOf(() => Node.andThen(Offer.call({}), Node.succeed(null)))),
      DurableQueue.worker(queue, handle, { concurrency: 3 })
    )
  }
  await replace("old", working("old", Effect.andThen(entered.open, mayLeave.await)))
  await start("first")
  await engine.run(entered.await)

  await outlast(working("new"))
  await start("second")
  await engine.reaches("second", "completed")
  expect(closed).toEqual(["passing"])
  mayLeave.openUnsafe()
  await engine.reaches("first", "completed")
  expect(handled).toEqual(["new", "old"])
  await expect.poll(() => closed).toContain("old")
})

test("a Layer stays open while a parked run holds a rollback from it", async () => {
  const { engine, replace, start, closed, outlast } = await setUp()
  const rollBack = () => Effect.sync(() => void closed.push("rolled back"))
  const holding = version((step) => {
    const hold = step("hold", {}, Flow.withRollback(Effect.succeed(null), rollBack))
    return () => Node.andThen(hold(), go())
  })
  await replace("old", holding.layer)
  await start("run")
  await engine.reaches("run", "suspended")

  await outlast(holding.layer)
  await engine.run(engine.control.cancel("run", operator))
  await expect.poll(() => closed).toEqual(["passing", "rolled back", "old"])
})

test("a service that the new Layer no longer provides is gone", async () => {
  const { engine, replace, start } = await setUp()
  const Colour = Context.Reference("test/Colour", { defaultValue: () => "none" })
  const seen: Array<string> = []
  const { layer } = version((step) =>
    step(
      "look",
      {},
      Effect.map(Colour, (colour) => seen.push(colour))
    )
  )
  for (const [id, code] of Object.entries({ with: Layer.merge(layer, Layer.succeed(Colour, "red")), without: layer })) {
    await replace(id, code)
    await start(id).then(() => engine.reaches(id, "completed"))
  }
  expect(seen).toEqual(["red", "none"])
})

test("a Layer can start one of its own flows while it is built", async () => {
  const { engine, replace } = await setUp()
  const flow = flowOf(() => Node.succeed(1))
  const starting = Layer.effectDiscard(flow.execute({}, { executionId: "run", discard: true }))
  expect(await replace("first", Layer.provide(starting, Interpreter.layer(flow)))).toEqual(Exit.void)
  expect((await engine.reaches("run", "completed", "failed")).status).toBe("completed")
})

test("a handoff that is under way keeps its secrets masked, though the new code has not met its target", async () => {
  const { world, engine, replace, start } = await setUp()
  const handingOff = () => {
    const Next = Flow.make("next", {
      payload: { key: Schema.Redacted(Schema.String) },
      body: () => Node.succeed(undefined)
    })
    return version((step) => {
      const pay = step("pay", { tier: "irreversible" })
      return () => Node.andThen(pay(), Next.to({ key: Redacted.make("hush") }))
    })
  }
  const old = handingOff()
  const pay = old.hold("pay")
  await replace("old", old.layer)
  await start("run")
  await pay.entered
  await replace("new", handingOff().layer)
  pay.release()
  await engine.reaches("run", "completed")
  expect((await world.history("run", 1)).opening.inputMasks).toEqual([["key"]])
})

test("missing implementations are found, and a body that never ends on a made-up payload is given up on", async () => {
  const { engine, replace } = await setUp()
  const Pay = Action.make("pay", { payload: {} })
  const endless = flowOf((): Node.Node<null> => {
    while (true);
  }, "endless")
  await replace("only", Layer.merge(Interpreter.layer(endless), Interpreter.layer(flowOf(() => Pay.call({})))))
  expect(await engine.run(engine.control.findUnrunnable)).toMatchObject([{ flow: "flow", action: "pay" }])
})

test("a search for missing implementations that a reload overtakes reports none that are there", async () => {
  const { engine, replace, closed } = await setUp()
  const [entered, mayLeave] = [Latch.makeUnsafe(), Latch.makeUnsafe()]
  const order = Schema.String.pipe(
    Schema.decodeTo(Schema.String, {
      decode: SchemaGetter.transformEffect((id: string) => Effect.as(Effect.andThen(entered.open, mayLeave.await), id)),
      encode: SchemaGetter.passthrough()
    })
  )
  const steps = makeSteps()
  const pay = steps.step("pay")
  const slow = Flow.make("slow", { payload: { order }, success: Schema.Any, error: Schema.Any, body: () => pay() })
  await replace("old", steps.layer(slow))
  const found = engine.run(engine.control.findUnrunnable)
  await engine.run(entered.await)

  await replace("new", payThenTell().layer)
  await expect.poll(() => closed).toContain("old")
  mayLeave.openUnsafe()
  expect(await found).toEqual([])
})

test("the search for missing implementations prints nothing, and calls none of the flows' services", async () => {
  const { engine, replace } = await setUp()
  const log = vi.spyOn(console, "log")
  onTestFinished(() => log.mockRestore())
  const lookUp = vi.fn((id: string) => id)
  const Customers = Context.Service<{ lookUp: typeof lookUp }>("Customers")
  const customer = Schema.String.pipe(
    Schema.decodeTo(Schema.String, {
      decode: SchemaGetter.transformEffect((id: string) => Customers.useSync((customers) => customers.lookUp(id))),
      encode: SchemaGetter.passthrough()
    })
  )
  const Pay = Action.make("pay", { payload: {} })
  const served = Flow.make("served", { payload: { customer }, body: () => Node.succeed(undefined) })
  const loud = flowOf(() => {
    console.log("planning")
    return Pay.call({})
  })
  const flows = Layer.merge(Interpreter.layer(served), Interpreter.layer(loud))
  await replace("only", Layer.provide(flows, Layer.succeed(Customers, { lookUp })))
  expect(await engine.run(engine.control.findUnrunnable)).toMatchObject([{ flow: "flow", action: "pay" }])
  expect([log.mock.calls, lookUp.mock.calls]).toEqual([[], []])
})
