import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as Option from "effect/Option"
import * as Redacted from "effect/Redacted"
import * as Schema from "effect/Schema"
import { describe, expect, it } from "vitest"
import { Action, DurableDeferred, Flow, Interpreter, Sleep, StepIdentity, WaitFor } from "../../flow/index.ts"
import { Node } from "../../plan/index.ts"
import { flowOf, id, launch, launchHandler, resultOf, signalled, sleep, stage, step } from "./test-support/stage.ts"

const go = DurableDeferred.await(WaitFor.deferred("go"))

/** An inline action that gives the number of times that its body has run. */
const counting = (options = {}) => {
  let runs = 0
  return Action.make({ name: "count", success: Schema.Number, execute: Effect.sync(() => ++runs), ...options })
}

const acrossRestart = async (handler, ...layers) => {
  const run = await launchHandler(handler, ...layers)
  await run.rests()
  await run.restart()
  await run.signal("go")
  return run.result()
}

const handled = async (handler, ...layers) => (await launchHandler(handler, ...layers)).result()

describe("a declared action", () => {
  const Who = Action.make("who", { payload: {}, success: Schema.String })
  const saying = (text, options) => Who.toLayer(() => Effect.succeed(text), options)

  it("is sealed, gives nothing and cannot fail, by default", () => {
    const { tier, successSchema, errorSchema } = Action.make("plain", { payload: {} })
    expect([tier, successSchema, errorSchema]).toEqual(["sealed", Schema.Void, Schema.Never])
  })

  it("runs once for each place that calls it", async () => {
    const run = await launch(Node.all({ a: step("same"), b: step("same") }))
    await run.result()
    expect(run.calls).toEqual(["same", "same"])
  })

  it("refuses a second implementation, but not the same one twice", async () => {
    await expect(stage(saying("a"), saying("b"))).rejects.toEqual(new Action.DuplicateImplementation({ name: "who" }))
    const same = saying("a")
    expect(await resultOf(Who.call({}), {}, same, Layer.fresh(same))).toEqual({ value: "a" })
  })

  it("is shadowed by an override until the override's scope closes", async () => {
    const flow = flowOf(Who.call({}))
    const { engine } = await stage(saying("first"), Interpreter.layer(flow))
    const overridden = Effect.provide(flow.execute({}), saying("override", { override: true }))
    expect(await engine.run(Effect.all([overridden, flow.execute({})]))).toEqual(["override", "first"])
  })

  it("needs toLayer to name its version", async () => {
    const V2 = Action.make("v", { payload: {}, success: Schema.Number, implementationVersion: "2" })
    const at = (implementationVersion) => V2.toLayer(() => Effect.succeed(2), { implementationVersion })
    await expect(stage(at("1"))).rejects.toThrow("declares the version 2")
    await expect(stage(at(undefined))).rejects.toThrow("declares the version 2")
    expect(() => Action.make("v", { payload: {}, implementationVersion: "" })).toThrow("is empty")
    expect(await resultOf(V2.call({}), {}, at("2"))).toEqual({ value: 2 })
  })

  it("can be dispatched by a handler through its requirement", async () => {
    const layer = Layer.provideMerge(Layer.empty, saying("direct"))
    expect(
      await handled(
        Who.requirement.use(({ action }) => action({})),
        layer
      )
    ).toEqual({ value: "direct" })
  })

  it("may replace a system action", async () => {
    expect(
      await resultOf(
        Node.andThen(sleep(1e9), step("awake")),
        {},
        Sleep.action.toLayer(() => Effect.void)
      )
    ).toEqual({
      value: "awake"
    })
  })

  it("runs a sealed step once for each computed key, wherever it is called", async () => {
    const looked = []
    const Look = Action.make("look", { payload: { sku: Schema.String }, idempotencyKey: ({ sku }) => ({ sku }) })
    const plan = Node.all({ a: Look.call({ sku: "1" }), b: Look.call({ sku: "1" }), c: Look.call({ sku: "2" }) })
    await resultOf(
      Node.andThen(plan, step("end")),
      {},
      Look.toLayer(({ sku }) => Effect.sync(() => void looked.push(sku)))
    )
    expect(looked).toEqual(["1", "2"])
  })

  it("never gives one input the result of another under a constant key", async () => {
    const Same = Action.make("same", { payload: { n: Schema.Number }, success: Schema.Number, idempotencyKey: "v1" })
    const plan = Node.all({ a: Same.call({ n: 1 }), b: Same.call({ n: 2 }) })
    expect(
      await resultOf(
        plan,
        {},
        Same.toLayer(({ n }) => Effect.succeed(n))
      )
    ).toEqual({ value: { a: 1, b: 2 } })
  })

  it("knows the address that it runs at", async () => {
    const layer = Who.toLayer(() => Effect.map(Effect.serviceOption(StepIdentity.DispatchSite), Option.getOrThrow))
    expect(await resultOf(Node.all({ a: Who.call({}) }), {}, layer)).toEqual({ value: { a: "root.flow.all.a" } })
  })

  it("carries a cache policy on a copy", () => {
    const cached = Action.withCache(Who, { ttlMs: 5, scope: "flow" })
    expect(Action.cachePolicyOf(cached.annotations)).toEqual({ ttlMs: 5, scope: "flow" })
    expect(Action.cachePolicyOf(Who.annotations)).toBeUndefined()
    expect(Action.cachePolicyOf(Action.withCache(counting(), { ttlMs: 1 }).annotations)).toEqual({ ttlMs: 1 })
  })
})

describe("an inline action", () => {
  it("is a new step at each dispatch, and replays each in its place", async () => {
    const count = counting()
    expect(await acrossRestart(Effect.all([count, count, go, count]))).toEqual({ value: [1, 2, null, 3] })
  })

  it("replays inside an action that is entered again under the same attempt", async () => {
    const execute = Effect.all([counting(), go, Action.CurrentAttempt])
    expect(await acrossRestart(Action.make({ name: "outer", success: Schema.Json, execute }))).toEqual({
      value: [1, null, 1]
    })
  })

  it("replays a typed failure as its class", async () => {
    class Nope extends Schema.TaggedError<Nope>()("Nope", { at: Schema.Date }) {}
    let runs = 0
    const failing = Action.make({
      name: "f",
      error: Nope,
      execute: Effect.suspend(() => new Nope({ at: new Date(++runs) }))
    })
    const read = Effect.map(Effect.flip(failing), (error) => error instanceof Nope && error.at.getTime())
    expect(await acrossRestart(Effect.tap(read, go))).toEqual({ value: 1 })
  })

  it("dies when its result does not fit its schema", async () => {
    expect((await handled(counting({ success: Schema.String }))).defect.message).toContain(
      'action "count" does not fit'
    )
  })

  it.each([{}, { tier: "irreversible", idempotencyKey: "k" }])("is refused twice at once, as %j", async (options) => {
    const count = counting(options)
    expect(await handled(Effect.all([count, count], { concurrency: 2 }))).toMatchObject({
      defect: {
        _tag: "@smthrs/flow/ConcurrentKeylessDispatch",
        code: "concurrent_keyless_dispatch",
        actionName: "count"
      }
    })
  })

  it("may overlap with itself under distinct keys, or as one sealed and keyed step", async () => {
    const keyed = (idempotencyKey) => counting({ tier: "irreversible", idempotencyKey })
    const sealed = counting({ idempotencyKey: "k" })
    expect(await handled(Effect.all([keyed("a"), keyed("b"), sealed, sealed], { concurrency: 4 }))).toEqual({
      value: [1, 1, 1, 1]
    })
  })

  it.each([[new Date(0)], [undefined], [new URL("https://example.com")], [Redacted.make("secret")]])(
    "refuses %s in an object key, and names its path",
    async (flaw) => {
      expect(await handled(counting({ idempotencyKey: { order: { flaw } } }))).toMatchObject({
        defect: { _tag: "@smthrs/flow/UncanonicalIdempotencyKey", actionName: "count", path: "$.order.flaw" }
      })
    }
  )

  it("fails if it is irreversible, keyless and suspends", async () => {
    expect(await handled(Action.make({ name: "pay", tier: "irreversible", execute: Effect.asVoid(go) }))).toMatchObject(
      {
        defect: { code: "irreversible_retry_requires_idempotency_key", message: expect.stringContaining("split") }
      }
    )
  })

  it("reports whether it ran or was replayed, and under which key", async () => {
    const reports = []
    const keyOf = Action.make({ name: "key", success: Schema.String, execute: Action.CurrentInvocationKey })
    const dispatched = (report) => Effect.sync(() => void reports.push(report))
    const { value } = await acrossRestart(
      Effect.tap(Effect.provideService(keyOf, Action.DispatchReport, { dispatched }), go)
    )
    expect(reports.at(0)).toMatchObject({ outcome: "executed", stepKeyDigest: value, attempt: 1 })
    expect(reports.at(-1)).toMatchObject({ outcome: "replayed", stepKeyDigest: value, attempt: 1 })
  })
})

describe("Action.idempotencyKey", () => {
  it("is new at each call, and the same at each replay", async () => {
    const passes = []
    const keys = Effect.all([
      Action.idempotencyKey("a"),
      Action.idempotencyKey("a"),
      Action.idempotencyKey("a", { parentScope: "p" })
    ])
    await acrossRestart(
      Effect.andThen(
        Effect.map(keys, (all) => passes.push(all)),
        go
      )
    )
    expect(new Set(passes[0]).size).toBe(3)
    expect(passes.at(-1)).toEqual(passes[0])
  })

  it.each([
    [false, 1],
    [true, 3]
  ])("with includeAttempt %s gives %i keys over three attempts", async (includeAttempt, count) => {
    const keys = new Set()
    const failing = Effect.flatMap(
      Action.idempotencyKey("a", { includeAttempt }),
      (key) => (keys.add(key), Effect.fail("no"))
    )
    await handled(Action.retry(failing, { times: 2 }))
    expect(keys.size).toBe(count)
  })
})

describe("Action.raceAll", () => {
  const member = (name, execute) => Action.make({ name, success: Schema.String, error: Schema.String, execute })

  it("passes over a failure, and replays its winner without racing again", async () => {
    let races = 0
    const hanging = member(
      "hangs",
      Effect.suspend(() => (++races === 1 ? Effect.never : Effect.succeed("late")))
    )
    const race = Action.raceAll("first", [
      member("fails", Effect.fail("no")),
      hanging,
      member("wins", Effect.succeed("won"))
    ])
    expect({ ...(await acrossRestart(Effect.tap(race, go))), races }).toEqual({ value: "won", races: 1 })
  })

  it("fails only when every action has", async () => {
    const race = Action.raceAll("none", [member("a", Effect.fail("a")), member("b", Effect.fail("b"))])
    expect(await handled(race)).toEqual({ error: "a" })
  })

  it("waits for an action that has suspended", async () => {
    const race = Action.raceAll("wait", [member("a", Effect.fail("a")), member("b", Effect.as(go, "b"))])
    expect(await acrossRestart(race)).toEqual({ value: "b" })
  })
})

describe("a Redacted", () => {
  it("passes through payloads, constants, children and handoffs intact, across a restart", async () => {
    const secret = Schema.Redacted(Schema.String)
    const Issue = Action.make("issue", { payload: {}, success: Schema.Struct({ secret }) })
    const Show = Action.make("show", { payload: { a: secret, b: secret }, success: Schema.String })
    const layer = Layer.merge(
      Issue.toLayer(() => Effect.succeed({ secret: Redacted.make("issued") })),
      Show.toLayer(({ a, b }) => Effect.succeed(`${Redacted.value(a)} ${Redacted.value(b)}`))
    )
    const passing = (tag, body) => Flow.make(tag, { payload: { a: secret, b: secret }, success: Schema.String, body })
    const Child = passing("child", (both) => Show.call(both))
    const Next = passing("next", (both) => Node.andThen(signalled("go"), Child.child(both)))
    const First = Flow.make("first", {
      payload: { a: secret },
      success: Schema.String,
      body: ({ a }) =>
        Node.bindPlanned(Node.all({ kept: Node.succeed({ a }), issued: Issue.call({}) }), ({ kept, issued }) =>
          Next.to({ a: kept.a, b: issued.secret })
        )
    })
    const run = await launch(First, { a: Redacted.make("given") }, layer)
    await run.rests()
    await run.restart()
    await run.signal("go")
    expect(await run.result()).toEqual({ value: "given issued" })
    expect(await run.outcome(First.execute({ a: Redacted.make("other") }, { executionId: id }))).toMatchObject({
      error: { code: "execution_identity_conflict" }
    })
  })
})
