import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as Schema from "effect/Schema"
import { describe, expectTypeOf, it } from "vitest"
import { Node } from "../../plan/index.ts"
import { Action, Flow, type FlowRuntime, HumanTask, Interpreter, Poll, Sleep, WaitFor } from "../index.ts"

class Declined extends Schema.TaggedError<Declined>()("Declined", { why: Schema.String }) {}
class Bank extends Context.Service<Bank, { readonly name: string }>()("Bank") {}

const Quote = Action.make("quote", {
  payload: { sku: Schema.String },
  success: Schema.Struct({ cents: Schema.Number, label: Schema.String, tags: Schema.Array(Schema.String) })
})
const Pay = Action.make("pay", { payload: { cents: Schema.Number }, success: Schema.String, error: Declined })
const Buy = Flow.make("buy", {
  payload: { sku: Schema.String },
  success: Schema.String,
  error: Declined,
  body: (payload) => Quote.call(payload).pipe(Node.bindPlanned(({ cents }) => Pay.call({ cents })))
})

type Both = Action.Requirement<"quote"> | Action.Requirement<"pay">
declare const runtime: Layer.Layer<FlowRuntime.FlowRuntime>
const quoting = Quote.toLayer(() => Effect.succeed({ cents: 1, label: "", tags: [] }))
const paying = Pay.toLayer(() => Effect.succeed("paid"))
const outer = { payload: {}, success: Schema.String, error: Declined }

describe("the requirement channel", () => {
  it("names each action that the body calls, and execute collects it", () => {
    expectTypeOf<Flow.Requirements<typeof Buy>>().toEqualTypeOf<Both>()
    expectTypeOf<Effect.Services<ReturnType<typeof Buy.execute<false>>>>().toEqualTypeOf<
      FlowRuntime.FlowRuntime | Both
    >()
  })

  it("goes through call, and is dropped at child and to", () => {
    const Calls = Flow.make("calls", { ...outer, body: () => Buy.call({ sku: "a" }) })
    const Spawns = Flow.make("spawns", { ...outer, body: () => Buy.child({ sku: "a" }) })
    const HandsOff = Flow.make("hands-off", { ...outer, body: () => Buy.to({ sku: "a" }) })
    expectTypeOf<Flow.Requirements<typeof Calls>>().toEqualTypeOf<Both>()
    expectTypeOf<Flow.Requirements<typeof Spawns>>().toBeNever()
    expectTypeOf<Flow.Requirements<typeof HandsOff>>().toBeNever()
  })

  it("is not collected by poll, interrupt or resume", () => {
    type Steering = ReturnType<typeof Buy.poll | typeof Buy.interrupt | typeof Buy.resume>
    expectTypeOf<Effect.Services<Steering>>().toEqualTypeOf<FlowRuntime.FlowRuntime>()
  })

  it("has nothing from system actions, the check's from a poll, and the one action of a prompt", () => {
    const waits = Node.all({
      nap: Sleep.action.call({ millis: 1 }),
      go: WaitFor.action.call({ name: "go" }),
      ask: HumanTask.action.call({ name: "q", kind: "ask", prompt: "?" })
    })
    expectTypeOf<Node.Services<typeof waits>>().toBeNever()

    const Check = Action.make("check", { payload: { id: Schema.String }, success: Poll.CheckResult(Schema.Date) })
    const Until = Poll.make("until", {
      input: { id: Schema.String },
      result: Schema.Date,
      check: ({ id }) => Check.call({ id }),
      intervalMs: 1,
      maxAttempts: 1
    })
    expectTypeOf(Until.call({ id: "a" })).toEqualTypeOf<
      Node.Node<Date, typeof Poll.Failure.Type, Action.Requirement<"check">>
    >()

    const Ask = Flow.make("ask", {
      payload: { topic: Schema.String },
      success: Schema.String,
      prompt: ({ topic }) => topic
    })
    const annotated = Ask.annotate(Flow.SuspendOnFailure, true)
    expectTypeOf<Flow.Requirements<typeof annotated>>().toEqualTypeOf<Action.Requirement<"ask/prompt">>()
    expectTypeOf(annotated.prompt).returns.toBeString()
  })

  it("makes a missing implementation a compile error where the flow is run", () => {
    const over = <A>(implementations: Layer.Layer<A>) =>
      Layer.merge(implementations, Interpreter.layer(Buy)).pipe(
        Layer.provideMerge(Action.layerImplementations),
        Layer.provideMerge(runtime)
      )
    const buying = Buy.execute({ sku: "a" })
    expectTypeOf(Effect.runPromise(Effect.provide(buying, over(Layer.merge(quoting, paying))))).resolves.toBeString()
    // @ts-expect-error Nothing implements "pay".
    void Effect.runPromise(Effect.provide(buying, over(quoting)))
  })

  it("makes it one in layerWithImplementations too", () => {
    expectTypeOf(Interpreter.layerWithImplementations(Buy, Layer.merge(quoting, paying))).toEqualTypeOf<
      Layer.Layer<Both, never, FlowRuntime.FlowRuntime>
    >()
    // @ts-expect-error Nothing implements "pay".
    Interpreter.layerWithImplementations(Buy, quoting)
  })

  it("passes a handler's own services to its layer, but not those that a runtime gives", () => {
    const layer = Pay.toLayer(() =>
      Flow.withRollback(
        Effect.map(Bank, ({ name }) => name),
        () => Effect.void
      )
    )
    expectTypeOf(layer).toEqualTypeOf<Layer.Layer<Action.Requirement<"pay">, never, Bank>>()
  })
})

describe("a planned value in a payload", () => {
  const Note = Action.make("note", {
    payload: {
      lines: Schema.Array(Schema.Struct({ text: Schema.String, cents: Schema.optional(Schema.Number) })),
      extra: Schema.optional(Schema.Json),
      byName: Schema.optional(Schema.Record(Schema.String, Schema.Number))
    }
  })

  it("fits at any depth, in a Json field, and as the whole payload", () => {
    const plan = Node.bindPlanned(Quote.call({ sku: "a" }), (quote) =>
      Node.all({
        nested: Note.call({ lines: [{ text: quote.label, cents: quote.cents }], byName: { a: quote.cents } }),
        json: Note.call({ lines: [], extra: { all: quote, some: [quote.tags, 1] } }),
        whole: Pay.call(quote)
      })
    )
    expectTypeOf<Node.Success<typeof plan>["whole"]>().toBeString()
  })

  it("must be of the field's type, and cannot be computed on", () => {
    const plan = Node.bindPlanned(Quote.call({ sku: "a" }), (quote) => {
      // @ts-expect-error A string is no number.
      Pay.call({ cents: quote.label })
      // @ts-expect-error A number is no string.
      Note.call({ lines: [{ text: quote.cents }] })
      // @ts-expect-error A string is no number.
      Note.call({ lines: [], byName: { a: quote.label } })
      // @ts-expect-error A number is no string.
      Buy.child({ sku: quote.cents })
      // @ts-expect-error The value does not exist yet.
      Pay.call({ cents: quote.cents * 2 })
      // @ts-expect-error The value does not exist yet.
      Quote.call({ sku: quote.label.toUpperCase() })
      // @ts-expect-error Only a plan takes planned values.
      void Buy.execute({ sku: quote.label })
      return Node.succeed(quote.cents)
    })
    expectTypeOf<Node.Success<typeof plan>>().toBeNumber()
  })
})

describe("a body", () => {
  it("must give what the flow's schemas declare", () => {
    // @ts-expect-error The result is no number.
    Flow.make("a", { ...outer, success: Schema.Number, body: () => Pay.call({ cents: 1 }) })
    // @ts-expect-error Declined is not declared.
    Flow.make("b", { payload: {}, success: Schema.String, body: () => Pay.call({ cents: 1 }) })
    // @ts-expect-error The value of done is no string.
    Flow.make("c", { ...outer, body: () => Flow.done(1) })
    // @ts-expect-error A constant Date becomes a string.
    Flow.make("d", { payload: {}, success: Schema.Date, body: () => Node.succeed(new Date()) })
    // @ts-expect-error A flow has a body or a prompt, never both.
    Flow.make("e", { ...outer, body: () => Flow.done(""), prompt: () => "" })
    const Caught = Flow.make("f", {
      payload: {},
      success: Schema.String,
      body: () => Node.catch(Pay.call({ cents: 1 }), { error: Declined, onFailure: ({ why }) => Flow.done(why) })
    })
    expectTypeOf(Caught.errorSchema).toEqualTypeOf<Schema.Never>()
  })

  it("may end in a value, a done, a park or a handoff, and fail with its own class", () => {
    const Mixed = Flow.make("mixed", {
      ...outer,
      body: () =>
        Node.race({
          value: Node.succeed("a"),
          done: Flow.done("a"),
          park: Flow.park("why"),
          to: Buy.to({ sku: "a" }),
          fail: Node.fail(new Declined({ why: "" }))
        })
    })
    expectTypeOf<Effect.Success<ReturnType<typeof Mixed.execute<false>>>>().toBeString()
  })

  it("has an implementation that is held to the action's schemas", () => {
    // @ts-expect-error The result is no string.
    Pay.toLayer(() => Effect.succeed(1))
    // @ts-expect-error That failure is not declared.
    Pay.toLayer(() => Effect.fail("other"))
    expectTypeOf(Pay.toLayer(() => new Action.InfraInterrupt({}))).toEqualTypeOf<typeof paying>()
  })
})
