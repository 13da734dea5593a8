import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Layer from "effect/Layer"
import * as Option from "effect/Option"
import * as Schema from "effect/Schema"
import { describe, expect, it } from "vitest"
import { Action, Flow, FlowRuntime, Graph, Interpreter, RetryPolicy } from "../../flow/index.ts"
import { Node, Placement } from "../../plan/index.ts"
import { flowOf, id, launch, outcomeOf, resultOf, signalled, stage, step } from "./test-support/stage.ts"

const hour = 3_600_000
const Echo = Flow.make("echo", {
  payload: { text: Schema.String },
  success: Schema.Json,
  body: ({ text }) => step(text)
})
const Keyed = Flow.make("keyed", {
  payload: { order: Schema.String, note: Schema.optional(Schema.String) },
  success: Schema.Json,
  idempotencyKey: ({ order }) => order,
  body: ({ order }) => step(order)
})
const both = () => stage(Interpreter.layer(Echo), Interpreter.layer(Keyed))
const derived = Effect.provide(Flow.layerExecutionIds(Flow.derived))

describe("Flow.make", () => {
  const body = () => Node.succeed(undefined)

  it.each([
    [" ", { body }, TypeError],
    [undefined, { body }, TypeError],
    ["f", {}, TypeError],
    ["f", { body, prompt: () => "" }, TypeError],
    ["f", { body: Node.succeed(1) }, TypeError],
    ["f", { body, maxRounds: 0 }, RangeError],
    ["f", { body, maxRounds: 1.5 }, RangeError],
    ["f", { body, deadline: 0 }, RangeError],
    ["f", { body, deadline: -1 }, RangeError],
    ["f", { body, deadline: Infinity }, RangeError],
    ["f", { body, deadline: "soon" }, RangeError],
    ["f", { body, deadline: 2 ** 53 }, RangeError]
  ])("refuses the tag %j with %j", (tag, options, error) => {
    expect(() => Flow.make(tag, { payload: {}, ...options })).toThrow(error)
  })

  it("lowers its literals into annotations, and annotates a copy", () => {
    const effects = { reads: ["a"], writes: [], mode: "hermetic", onConflict: "fail" }
    const flow = Flow.make("f", { payload: {}, body, description: "Does it", capabilities: ["fs:read:*"], effects })
    const copy = flow.annotateMerge(Context.make(Flow.Placement, Placement.local()))
    expect(copy.description).toBe("Does it")
    expect(Context.get(copy.annotations, Flow.Capabilities)).toEqual(["fs:read:*"])
    expect(Context.get(copy.annotations, Flow.EffectEnvelope)).toMatchObject(effects)
    expect(Context.get(copy.annotations, Flow.Placement)).toEqual(Placement.local())
    expect(Context.getOrUndefined(flow.annotations, Flow.Placement)).toBeUndefined()
  })

  it("carries a payload and a result through their codecs, across a restart", async () => {
    class Order extends Schema.Class<Order>("Order")({
      at: Schema.Date,
      cents: Schema.BigInt.pipe(Schema.withConstructorDefault(Effect.succeed(5n)))
    }) {}
    const Keep = Action.make("keep", { payload: Order, success: Order })
    const Kept = Flow.make("kept", {
      payload: Order,
      success: Order,
      body: (order) => Node.bindPlanned(Keep.call(order), (kept) => Node.andThen(signalled("go"), Flow.done(kept)))
    })
    const run = await launch(Kept, { at: new Date(1) }, Keep.toLayer(Effect.succeed))
    await run.rests()
    await run.restart()
    await run.signal("go")
    expect(await run.result()).toStrictEqual({ value: new Order({ at: new Date(1), cents: 5n }) })
  })

  it("lowers a prompt to one action, and renders it only when the host does", async () => {
    const rendered = []
    const prompt = ({ topic }) => (rendered.push(topic), `Explain ${topic}`)
    const options = { payload: { topic: Schema.String }, success: Schema.String, model: ["a", "b"], effort: "low" }
    const Ask = Flow.make("ask", { ...options, prompt }).annotate(Flow.CaptureDefects, true)
    expect(Graph.build(Ask, { topic: "x" }, { callbackIdentity: "stable" })).toMatchObject({
      nodes: [{ kind: "ActionCall" }, { kind: "FlowCall" }],
      diagnostics: []
    })
    expect({ rendered, ...Ask }).toMatchObject({ rendered: [], model: ["a", "b"], action: { name: "ask/prompt" } })
    const host = Ask.action.toLayer((payload) => Effect.succeed(Ask.prompt(payload)))
    expect(await resultOf(Ask, { topic: "tides" }, host)).toEqual({ value: "Explain tides" })
  })
})

describe("execution ids", () => {
  it("are fresh by default, so equal payloads are separate work", async () => {
    const { engine, calls } = await both()
    await engine.run(Effect.repeat(Echo.execute({ text: "a" }), { times: 1 }))
    expect(calls).toEqual(["a", "a"])
    expect(await engine.run(Echo.executionId({ text: "a" }))).toMatch(/^[\da-f]{8}-[\da-f]{4}-4/)
  })

  it("come from the caller, then the declared key, then the ambient source", async () => {
    const { engine } = await both()
    const ambient = Effect.provide(Flow.layerExecutionIds({ mint: (flow) => Effect.succeed(`minted ${flow._tag}`) }))
    const idOf = (flow, payload, executionId) =>
      engine.run(ambient(flow.execute(payload, { executionId, discard: true })))
    expect(await idOf(Keyed, { order: "1" }, "named")).toBe("named")
    expect(await idOf(Keyed, { order: "1" })).toBe(await engine.run(Keyed.ensure({ order: "1" }, { key: "1" })))
    expect(await idOf(Echo, { text: "a" })).toBe("minted echo")
  })

  it("make equal payloads one execution under the derived source, across a restart", async () => {
    const on = await both()
    await on.engine.run(derived(Echo.execute({ text: "a" })))
    await on.restart()
    await on.engine.run(derived(Effect.andThen(Echo.execute({ text: "a" }), Echo.execute({ text: "b" }))))
    expect(on.calls).toEqual(["a", "b"])
  })

  const cycle = {}
  cycle.self = cycle
  it.each([[Number.NaN], [Infinity], ["\uD800"], [cycle]])("cannot be derived from %s", async (value) => {
    const Any = Flow.make("any", { payload: { value: Schema.Unknown }, body: () => step("a") })
    const { outcome, world } = await stage(Interpreter.layer(Any))
    expect(await outcome(derived(Any.execute({ value })))).toEqual({
      defect: new Flow.ExecutionIdRequired({ flowName: "any" })
    })
    expect(await world.client.run.count()).toBe(0)
  })

  it("are new at each start, whatever key is declared, and shared by ensure", async () => {
    const { engine } = await both()
    const twice = async (effect) => new Set(await engine.run(Effect.all([effect, effect], { concurrency: 2 }))).size
    expect(await twice(Keyed.start({ order: "1" }))).toBe(2)
    expect(await twice(Echo.ensure({ text: "a" }, { key: "k" }))).toBe(1)
  })

  it("are refused for another flow or another payload", async () => {
    const { engine, outcome } = await both()
    await engine.run(Keyed.execute({ order: "1" }))
    const executionId = await engine.run(Keyed.executionId({ order: "1" }))
    const conflict = { error: { _tag: "@smthrs/flow/ExecutionIdentityConflict", executionId } }
    expect(await outcome(Keyed.execute({ order: "1", note: "other" }))).toMatchObject(conflict)
    expect(await outcome(Echo.execute({ text: "1" }, { executionId }))).toMatchObject(conflict)
  })

  it("fail execute, and kill executionId, on a payload that does not fit", async () => {
    const { outcome } = await both()
    expect(await outcome(Echo.execute({ text: 1 }))).toMatchObject({ error: { _tag: "SchemaError" } })
    expect(await outcome(Echo.executionId({ text: 1 }))).toMatchObject({ defect: { _tag: "SchemaError" } })
  })
})

describe("following a run", () => {
  it("polls as nothing while it runs, Suspended while it is parked, and Complete at its end", async () => {
    const run = await launch(Node.andThen(step("slow"), signalled("go")))
    const poll = () => run.engine.run(run.flow.poll(id))
    await run.began("slow")
    expect(await poll()).toEqual(Option.none())
    run.release("slow")
    await run.rests()
    expect(await poll()).toEqual(Option.some(new Flow.Suspended({})))
    await run.signal("go", 1)
    await run.result()
    expect(await poll()).toEqual(Option.some(new Flow.Complete({ exit: Exit.succeed(1) })))
  })

  it("polls a cancelled run as Complete with an interrupt", async () => {
    const run = await launch(signalled("never"))
    await run.engine.run(run.flow.interrupt(id))
    await run.engine.reaches(id, "cancelled")
    expect(outcomeOf(Option.getOrThrow(await run.engine.run(run.flow.poll(id))).exit)).toEqual({ interrupted: true })
  })

  it("fails poll, and does nothing on resume, for an unknown id", async () => {
    const { outcome } = await both()
    expect(await outcome(Echo.poll("nobody"))).toEqual({
      error: new FlowRuntime.FlowExecutionNotFound({ executionId: "nobody" })
    })
    expect(await outcome(Echo.resume("nobody"))).toEqual({ value: undefined })
  })

  it("refuses interruptUnsafe", async () => {
    const { outcome } = await both()
    expect(await outcome(FlowRuntime.FlowRuntime.use((runtime) => runtime.interruptUnsafe(Echo, id)))).toMatchObject({
      error: { _tag: "@smthrs/flow/CancelRequestFailed", code: "unsafe_interrupt_unsupported", executionId: id }
    })
  })

  it("says when a cancellation could not be recorded", async () => {
    const run = await launch(signalled("never"))
    await run.rests()
    const runtime = await run.engine.run(FlowRuntime.FlowRuntime)
    await run.engine.crash()
    expect(await Effect.runPromise(Effect.flip(runtime.interrupt(run.flow, id)))).toMatchObject({
      code: "cancel_request_failed"
    })
  })

  it("gives up for one caller when suspendedRetryPolicy is spent, and leaves the run parked", async () => {
    const suspendedRetryPolicy = RetryPolicy.make({ initialMs: hour, factor: 1, maxMs: hour, maxAttempts: 1 })
    const run = await launch(flowOf(signalled("go"), "flow", { suspendedRetryPolicy }))
    expect(await run.result()).toMatchObject({ defect: { _tag: "@smthrs/flow/SuspendedResumeGaveUp" } })
    expect(await run.rests()).toMatchObject({ status: "suspended" })
    await run.signal("go", 1)
    await run.engine.reaches(id, "completed")
    expect(await run.result()).toEqual({ value: 1 })
  })
})

describe("layerWithImplementations", () => {
  const Who = Action.make("who", { payload: {}, success: Schema.String })
  const named = (tag) =>
    Flow.make(tag, { payload: {}, success: Schema.String, body: Node.capture({}, () => Who.call({})) })
  const saying = (text, options) => Who.toLayer(() => Effect.succeed(text), options)

  it("gives each flow implementations of its own", async () => {
    const [A, B] = [named("a"), named("b")]
    const { engine } = await stage(
      Interpreter.layerWithImplementations(A, saying("a")),
      Interpreter.layerWithImplementations(B, saying("b"))
    )
    expect(await engine.run(Effect.all([A.execute({}), B.execute({})]))).toEqual(["a", "b"])
  })

  it("asks for stable callbacks unless told otherwise", async () => {
    const Loose = flowOf(Who.call({}))
    const outcome = async (options) =>
      (await stage(Interpreter.layerWithImplementations(Loose, saying("a"), options))).outcome(Loose.execute({}))
    expect((await outcome()).defect.message).toContain("unstable_callback")
    expect(await outcome({ callbackIdentity: "process-local" })).toEqual({ value: "a" })
  })

  it("dies on a conflict unless one side overrides", async () => {
    const A = named("a")
    const pair = (options) => Interpreter.layerWithImplementations(A, Layer.merge(saying("1"), saying("2", options)))
    await expect(stage(pair())).rejects.toBeInstanceOf(Action.DuplicateImplementation)
    expect(await (await stage(pair({ override: true }))).outcome(A.execute({}))).toEqual({ value: "2" })
  })
})

describe("the services of a run", () => {
  it("are those that it was registered under, and not the resumer's", async () => {
    const Greeting = Context.Service("Greeting")
    const Greet = Action.make("greet", { payload: {}, success: Schema.String })
    const layer = Layer.provide(
      Greet.toLayer(() => Greeting.use(Effect.succeed)),
      Layer.succeed(Greeting, "registered")
    )
    const run = await launch(Node.andThen(signalled("go"), Greet.call({})), {}, layer)
    await run.rests()
    await run.restart()
    await run.engine.run(Effect.provideService(run.flow.resume(id), Greeting, "resumer"))
    await run.signal("go")
    expect(await run.result()).toEqual({ value: "registered" })
  })

  it("include an implementation that is provided only around execute", async () => {
    const Late = Action.make("late", { payload: {}, success: Schema.String })
    const flow = flowOf(Late.call({}))
    const { outcome } = await stage(Interpreter.layer(flow))
    const provided = Effect.provide(
      flow.execute({}),
      Late.toLayer(() => Effect.succeed("here"))
    )
    expect(await outcome(provided)).toEqual({ value: "here" })
  })
})
