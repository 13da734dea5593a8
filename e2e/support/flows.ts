/** Flows that bring a run into each state that the console must show. */
import { Context, Effect, Layer, Redacted, Schema } from "effect"
import { Action, Flow, HumanTask, Interpreter, RetryPolicy, WaitFor } from "signalbox"
import { Node } from "signalbox/plan"

class Unreachable extends Schema.TaggedError<Unreachable>()("Unreachable", { message: Schema.String }) {}
class Address extends Schema.Class<Address>("Address")({ city: Schema.String }) {}

const text = { text: Schema.String }
const failing = { payload: text, error: Unreachable }

const Prepare = Action.make("Prepare", { payload: text, success: Schema.String })
const CallCarrier = Action.make("CallCarrier", failing)
const FailOnce = Action.make("FailOnce", failing)
const Transfer = Action.make("Transfer", { payload: {}, success: Schema.String, tier: "irreversible" })
const CountLetters = Action.make("CountLetters", {
  payload: { secret: Schema.Redacted(Schema.String) },
  success: Schema.Int
})
const FetchRates = Action.make("FetchRates", {
  ...failing,
  // The first five waits are next to nothing, and the sixth is an hour.
  retryPolicy: RetryPolicy.make({ initialMs: 1e-23, factor: 1e6, maxMs: 3_600_000, jitterRatio: 0 })
})

const failedOnce = new Set<string>()
const signal = (name: string) => WaitFor.action.call({ name })
const waits = { success: Schema.Json, error: WaitFor.WaitForRequestInvalid }

const Question = Flow.make("question", {
  description: "Asks the question in its payload, and returns the answer.",
  payload: {
    name: Schema.String,
    kind: HumanTask.Kind,
    prompt: Schema.String,
    options: Schema.optionalKey(Schema.Array(Schema.String)),
    schema: Schema.optionalKey(Schema.Json),
    timeoutMs: Schema.optionalKey(Schema.Int)
  },
  success: Schema.Json,
  error: HumanTask.HumanTaskFailed,
  body: (question) => HumanTask.action.call(question)
})

const Gate = Flow.make("gate", { payload: {}, ...waits, body: () => signal("go") })

const Gates = Flow.make("gates", {
  payload: {},
  ...waits,
  body: () =>
    Prepare.call({ text: "ready" }).pipe(
      Node.andThen(signal("one")),
      Node.andThen(signal("two")),
      Node.andThen(signal("three"))
    )
})

const Parent = Flow.make("parent", { payload: {}, ...waits, body: () => Gate.child({}) })
const Parked = Flow.make("parked", { payload: {}, body: () => Flow.park("budget") })
const Failing = Flow.make("failing", { ...failing, body: (payload) => CallCarrier.call(payload) })
const Retrying = Flow.make("retrying", { ...failing, body: (payload) => FetchRates.call(payload) })
const CutOff = Flow.make("cut-off", { payload: {}, success: Schema.String, body: () => Transfer.call({}) })

const Keyed = Flow.make("keyed", {
  payload: { text: Schema.String },
  success: Schema.String,
  idempotencyKey: ({ text }) => text,
  body: (payload) => Prepare.call(payload)
})

const Fragile = Flow.make("fragile", {
  ...failing,
  annotations: Context.make(Flow.SuspendOnFailure, true),
  body: (payload) => FailOnce.call(payload)
})

const Recovering = Flow.make("recovering", {
  payload: {},
  success: Schema.String,
  body: () =>
    Prepare.call({ text: "parcel" }).pipe(
      Node.andThen(CallCarrier.call({ text: "The carrier timed out" })),
      Node.andThen(Prepare.call({ text: "label" })),
      Node.catch({ onFailure: () => Prepare.call({ text: "by hand" }) })
    )
})

const pair = (word: string) =>
  Node.all({ left: Prepare.call({ text: word }), right: Prepare.call({ text: `${word}!` }) })

/** Only `loner` starts with the run. The other pairs wait for a decision and a barrier. */
const Eager = Flow.make("eager", {
  payload: {},
  success: Schema.Json,
  body: () =>
    Node.bindPlanned(Prepare.call({ text: "first" }), (first) =>
      Node.all({ reader: Prepare.call({ text: first }), loner: Prepare.call({ text: "alone" }) })
    ).pipe(Node.branch({ if: () => true, then: () => pair("yes"), else: () => pair("no") }), Node.andThen(pair("last")))
})

const Wide = Flow.make("wide", {
  payload: {},
  success: Schema.Json,
  body: () =>
    Node.all(Object.fromEntries(Array.from({ length: 40 }, (_, n) => [`shard${n}`, Prepare.call({ text: `${n}` })])))
})

const Rounds = Flow.make("rounds", {
  payload: {},
  ...waits,
  body: () => Prepare.call({ text: "first" }).pipe(Node.andThen(Gate.to({})))
})

const Order = Flow.make("order", {
  description: "Has a payload with one field of each common kind.",
  payload: {
    weight: Schema.Number,
    address: Address,
    tags: Schema.Array(Schema.NonEmptyString),
    speed: Schema.Literals(["standard", "express"]),
    secret: Schema.Redacted(Schema.String),
    note: Schema.optional(Schema.String)
  },
  success: Schema.Int,
  body: ({ secret }) => CountLetters.call({ secret })
})

/** Its plan depends on its payload. With `careless`, it computes with a result that does not exist yet. */
const Batch = Flow.make("batch", {
  payload: {
    parts: Schema.Int.check(Schema.isBetween({ minimum: 1, maximum: 5 })),
    careless: Schema.optionalKey(Schema.Boolean)
  },
  success: Schema.Json,
  body: ({ parts, careless }) =>
    Node.bindPlanned(
      Node.all(
        Object.fromEntries(Array.from({ length: parts }, (_, n) => [`part${n}`, Prepare.call({ text: `${n}` })]))
      ),
      (prepared) => Node.andThen(Node.succeed(careless ? JSON.stringify(prepared) : "sound"), Transfer.call({}))
    )
})

const unreachable = ({ text: message }: { text: string }) => Effect.fail(new Unreachable({ message }))

export default Layer.mergeAll(
  Prepare.toLayer((payload) => Effect.succeed(payload.text.toUpperCase())),
  CallCarrier.toLayer(unreachable),
  FetchRates.toLayer(unreachable),
  FailOnce.toLayer((payload) => {
    if (failedOnce.has(payload.text)) return Effect.void
    failedOnce.add(payload.text)
    return unreachable(payload)
  }),
  Transfer.toLayer(() => Effect.never),
  CountLetters.toLayer(({ secret }) => Effect.succeed(Redacted.value(secret).length)),
  Interpreter.layer(Question),
  Interpreter.layer(Gate),
  Interpreter.layer(Gates),
  Interpreter.layer(Parent),
  Interpreter.layer(Parked),
  Interpreter.layer(Failing),
  Interpreter.layer(Retrying),
  Interpreter.layer(CutOff),
  Interpreter.layer(Keyed),
  Interpreter.layer(Fragile),
  Interpreter.layer(Recovering),
  Interpreter.layer(Eager),
  Interpreter.layer(Wide),
  Interpreter.layer(Rounds),
  Interpreter.layer(Batch),
  Interpreter.layer(Order)
)
