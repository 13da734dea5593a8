import * as Effect from "effect/Effect"
import type * as Layer from "effect/Layer"
import * as Schema from "effect/Schema"
import { expectTypeOf, it } from "vitest"
import { Node } from "../../plan/index.ts"
import { Action, Flow, HumanTask, Interpreter, Sleep, WaitFor } from "../index.ts"

class Declined extends Schema.TaggedError<Declined>()("Declined", { reason: Schema.String }) {}

const Charge = Action.make("charge", {
  payload: { cents: Schema.Int },
  success: Schema.Struct({ id: Schema.String, state: Schema.Literals(["paid", "pending"]) }),
  error: Declined,
  timeout: "30 seconds"
})
const Tell = Action.make("tell", { payload: { text: Schema.String } })
const Report = Action.make("report", { payload: { error: Declined } })
const charge = Charge.call({ cents: 1 })

declare const json: () => Promise<unknown>

it("infers the payload, the step and the result of a plain or an async function", () => {
  const layer = Charge.implement(async ({ cents }, step) => ({ id: step.key + cents.toFixed(), state: "paid" }))
  expectTypeOf(layer).toEqualTypeOf<Layer.Layer<Action.Requirement<"charge">>>()
  Charge.implement(() => ({ id: "1", state: "pending" }))
  Charge.implement(async () => json())
  Tell.implement(async ({ text }) => text.length)
})

it("refuses a wrong field, a wrong result and a wrong timeout", () => {
  // @ts-expect-error There is no such field.
  Charge.implement(async ({ cnts }) => ({ id: cnts, state: "paid" }))
  // @ts-expect-error The id is a string.
  Charge.implement(async ({ cents }) => ({ id: cents, state: "paid" }))
  // @ts-expect-error It gives nothing.
  Charge.implement(async () => {})
  // @ts-expect-error It is no duration.
  Action.make("slow", { payload: {}, timeout: "30s" })
})

it("points from toLayer to implement", () => {
  // @ts-expect-error It is async.
  Tell.toLayer(async () => {})
  expectTypeOf<
    Parameters<typeof Tell.toLayer<never, Promise<void>["then"]>>[0]
  >().toEqualTypeOf<"For an async function, use implement in place of toLayer">()
  Tell.toLayer(() => Effect.tryPromise(async () => {}))
})

it("names an action that has no implementation", () => {
  const Pay = Flow.make("pay", {
    payload: {},
    error: Declined,
    body: () => Node.andThen(charge, Tell.call({ text: "" }))
  })
  const tell = Tell.implement(() => {})
  Interpreter.layerAll({ flows: [Pay], actions: [tell, Charge.implement(json)] })
  // @ts-expect-error Nothing implements the charge.
  Interpreter.layerAll({ flows: [Pay], actions: [tell] })
  type Given = Parameters<typeof Interpreter.layerAll<[typeof Pay], [typeof tell]>>[0]
  expectTypeOf<Given["flows"][0]>().toEqualTypeOf<"The action 'charge' has no implementation in actions">()
})

it("gives a catch the built-in error, which no flow declares", () => {
  const tags = Node.catch(charge, { onFailure: (error) => Node.succeed(error._tag) })
  expectTypeOf<Extract<Node.Success<typeof tags>, string>>().toEqualTypeOf<"Declined" | "signalbox/StepFailed">()
  Node.catch(Tell.call({ text: "" }), { onFailure: (error) => Tell.call({ text: error.message }) })
  const picked = Node.catch(charge, { error: Action.StepFailed, onFailure: (error) => Tell.call({ text: error.code }) })
  expectTypeOf<Node.Error<typeof picked>>().toEqualTypeOf<Declined>()

  const question = HumanTask.action.call({ name: "Go", kind: "confirm", prompt: "Go?" })
  const waits = Node.all({
    question,
    sleep: Sleep.action.call({ millis: 1 }),
    signal: WaitFor.action.call({ name: "go" })
  })
  Flow.make("waits", { payload: {}, success: Schema.Unknown, body: () => waits })
  // @ts-expect-error An action's own error must still be declared.
  Flow.make("pay", { payload: {}, success: Schema.Unknown, body: () => charge })
})

it("lets a catch-all read its declared error and pass it on", () => {
  const passed = Node.catch(charge, { onFailure: (error) => Node.fail(error) })
  expectTypeOf<Node.Error<typeof passed>>().toEqualTypeOf<Declined>()
  Node.catch(charge, { onFailure: (error) => Node.andThen(Report.call({ error }), Tell.call({ text: error.reason })) })
})

it("reports a body's wrong result where it is given, and nowhere else", () => {
  const Checkout = Flow.make("checkout", {
    payload: {},
    success: Schema.Int,
    error: Declined,
    body: () =>
      // @ts-expect-error The flow gives a number.
      charge
  })
  Interpreter.layerAll({ flows: [Checkout], actions: [Charge.implement(json)] })
  // @ts-expect-error It is spelt `success`.
  Flow.make("typo", { payload: {}, sucess: Schema.Int, body: () => Node.succeed(undefined) })
})
