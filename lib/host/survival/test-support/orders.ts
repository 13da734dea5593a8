/** The flows of a server that is killed again and again. An order has every tier, retries, a child, a timer, a question and two rounds. */
import { Effect, Layer, Schema } from "effect"
import { randomInt, randomUUID } from "node:crypto"
import { appendFileSync, readFileSync } from "node:fs"
import { Action, Flow, HumanTask, Interpreter, RetryPolicy, Sleep } from "signalbox"
import { Workspace } from "signalbox/engine"
import { Node } from "signalbox/plan"
import { append, type StepName } from "./outside.ts"

const shape = { payload: { order: Schema.String }, success: Schema.String, error: Schema.String }
const keyless = { ...shape, tier: "irreversible" } as const
const keyed = { ...keyless, idempotencyKey: ({ order }: { readonly order: string }) => order }
const retryPolicy = RetryPolicy.make({ initialMs: 20, factor: 2, maxMs: 100, maxAttempts: 3 })

const Quote = Action.make("quote", shape)
const Draft = Action.make("draft", { ...shape, tier: "compensable" })
const Charge = Action.make("charge", keyless)
const Notify = Action.make("notify", { ...keyed, retryPolicy })
const Weigh = Action.make("weigh", { ...shape, retryPolicy })
const Ship = Action.make("ship", keyless)
const Refund = Action.make("refund", keyless)
const Close = Action.make("close", keyed)

const anyOutcome = { success: Schema.Any, error: Schema.Any }

const Parcel = Flow.make("parcel", {
  ...anyOutcome,
  payload: shape.payload,
  body: (order) =>
    Weigh.call(order).pipe(Node.andThen(Sleep.action.call({ millis: 100 })), Node.andThen(Ship.call(order)))
})

const Settle = Flow.make("settle", {
  ...anyOutcome,
  payload: { ...shape.payload, sofar: Schema.Any },
  body: ({ order, sofar }) =>
    Node.bindPlanned(Refund.call({ order }), (refund) =>
      Node.andThen(Close.call({ order }), Node.succeed({ ...sofar, refund }))
    )
})

const Order = Flow.make("order", {
  ...anyOutcome,
  payload: shape.payload,
  body: ({ order }) => {
    const fulfil = Node.all({
      charge: Charge.call({ order }),
      notify: Notify.call({ order }),
      ship: Parcel.child({ order }),
      answer: HumanTask.action.call({ name: "Reason", kind: "ask", prompt: "Why is it refunded?" })
    })
    return Node.bindPlanned(Node.andThen(Quote.call({ order }), Draft.call({ order })), (draft) =>
      Node.succeed(draft).pipe(
        Node.andThen(fulfil),
        Node.bindPlanned(({ charge, ship, answer }) => Settle.to({ order, sofar: { draft, charge, ship, answer } }))
      )
    )
  }
})

/** An outside system takes its time, so kills land both before its effect and between that and its record. */
const travel = Effect.suspend(() => Effect.sleep(randomInt(1, 25)))

const perform = Effect.fnUntraced(function* (step: StepName, order: string) {
  const [key, receipt] = [(yield* Action.CurrentInvocationKey)!, randomUUID()]
  append({ order, step, event: "began", key })
  yield* travel
  append({ order, step, event: "effect", key, receipt })
  yield* travel
  return receipt
})

const failAtFirst = Effect.fnUntraced(function* (step: StepName, order: string) {
  const receipt = yield* perform(step, order)
  return (yield* Action.CurrentAttempt) === 1 ? yield* Effect.fail("The reply was lost") : receipt
})

/** Gives the order's id once, unless a cut-off attempt's write was not undone. */
const writeDraft = Effect.fnUntraced(function* (order: string) {
  const path = `${yield* Workspace.directory}/draft`
  appendFileSync(path, order)
  yield* perform("draft", order)
  return readFileSync(path, "utf8")
})

export default Layer.mergeAll(
  Quote.toLayer(({ order }) => perform("quote", order)),
  Draft.toLayer(({ order }) => writeDraft(order)),
  Charge.toLayer(({ order }) => perform("charge", order)),
  Notify.toLayer(({ order }) => failAtFirst("notify", order)),
  Weigh.toLayer(({ order }) => failAtFirst("weigh", order)),
  Ship.toLayer(({ order }) => perform("ship", order)),
  Refund.toLayer(({ order }) => perform("refund", order)),
  Close.toLayer(({ order }) => perform("close", order)),
  Interpreter.layer(Order)
)
