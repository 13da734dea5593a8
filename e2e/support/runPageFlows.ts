/** Flows that are large, noisy or awkward in the ways that a run's page must bear. */
import { Context, Effect, Layer, Schema } from "effect"
import { Action, DurableQueue, Fault, Flow, HumanTask, Interpreter, RetryPolicy, WaitFor } from "signalbox"
import { Node } from "signalbox/plan"

class Refused extends Schema.TaggedError<Refused>()("Refused", { code: Schema.String, message: Schema.String }) {}
class CarrierDown extends Schema.TaggedError<CarrierDown>()("CarrierDown", {
  message: Schema.String,
  cause: Refused
}) {}
Fault.register("CarrierDown", "dependency")

const text = { text: Schema.String }
const waits = { success: Schema.Json, error: Schema.Union([WaitFor.WaitForRequestInvalid, HumanTask.HumanTaskFailed]) }
const signal = (name: string) => WaitFor.action.call({ name })

const ImportRow = Action.make("ImportRow", { payload: { row: Schema.Int }, success: Schema.Int })
const NotifyPartner = Action.make("NotifyPartner", { payload: { ...text, fails: Schema.Boolean }, error: CarrierDown })
const Export = Action.make("Export", { payload: { shape: Schema.String }, success: Schema.Json })
const Print = Action.make("Print", { payload: {} })
const Printer = DurableQueue.make({ name: "printer", payload: {}, idempotencyKey: () => "page" })
const LookUpRate = Action.make("LookUpRate", { payload: {}, success: Schema.Finite, idempotencyKey: () => "rate" })
const booking = { payload: { parcel: Schema.String, apiKey: Schema.Redacted(Schema.String) }, error: CarrierDown }
const BookCarrier = Action.make("BookCarrier", {
  ...booking,
  // The first five waits are next to nothing, and the sixth is an hour.
  retryPolicy: RetryPolicy.make({ initialMs: 1e-23, factor: 1e6, maxMs: 3_600_000, jitterRatio: 0 })
})

const each = <Member>(count: number, name: string, member: (n: number) => Member) =>
  Object.fromEntries(Array.from({ length: count }, (_, n) => [`${name} ${n}`, member(n)]))

/** Imports its rows, and then stops at one partner of twelve. */
const Import = Flow.make("import", {
  payload: { rows: Schema.Int },
  success: Schema.Json,
  error: CarrierDown,
  annotations: Context.make(Flow.SuspendOnFailure, true),
  body: ({ rows }) =>
    Node.all(each(rows, "row", (row) => ImportRow.call({ row }))).pipe(
      Node.andThen(Node.all(each(12, "partner", (n) => NotifyPartner.call({ text: "No route", fails: n === 7 })))),
      Node.map(() => null)
    )
})

const Shipping = Flow.make("shipping", {
  ...booking,
  body: (payload) => LookUpRate.call({}).pipe(Node.andThen(BookCarrier.call(payload)))
})

const Gates = Flow.make("gates", {
  payload: {},
  ...waits,
  body: () =>
    ImportRow.call({ row: 1 }).pipe(
      Node.andThen(signal("one")),
      Node.andThen(signal("two")),
      Node.andThen(signal("three")),
      Node.andThen(Review.to({}))
    )
})

const Review = Flow.make("review", {
  payload: {},
  ...waits,
  body: () => HumanTask.action.call({ name: "Sign off", kind: "confirm", prompt: "Well?" })
})

const Parent = Flow.make("parent", { payload: {}, ...waits, body: () => Gates.child({}) })
const Printing = Flow.make("printing", { payload: {}, body: () => Print.call({}) })

const Exports = Flow.make("exports", {
  payload: text,
  success: Schema.Json,
  body: () =>
    Node.all({
      long: Export.call({ shape: "long" }),
      wide: Export.call({ shape: "wide" }),
      deep: Export.call({ shape: "deep" })
    }).pipe(Node.andThen(signal("go")), Node.catch({ onFailure: () => Node.succeed(null) }))
})

/** Puts its text in a signal's name, a member's name, a log and an error. */
const Echoing = Flow.make("echoing", {
  payload: text,
  success: Schema.Json,
  error: Schema.Union([CarrierDown, WaitFor.WaitForRequestInvalid]),
  body: (payload) => {
    const name = payload.text.replace(/\p{Cc}/gu, "")
    const members = { [name]: NotifyPartner.call({ ...payload, fails: true }), other: ImportRow.call({ row: 1 }) }
    return signal(name).pipe(
      Node.andThen(Node.all(members)),
      Node.map(() => null)
    )
  }
})

const shapes: Record<string, () => Schema.Json> = {
  long: () => `${"x".repeat(8 * 1024 * 1024 - 1_000)}THE END`,
  wide: () => Array.from({ length: 200_000 }, (_, n) => `${"item ".repeat(6)}${n}`),
  deep: () => Array.from({ length: 900 }).reduce<Schema.Json>((inner) => ({ inner }), "the bottom")
}

const carrierDown = (message: string) =>
  new CarrierDown({ message, cause: new Refused({ code: "ECONNREFUSED", message: "Nothing listens on port 443" }) })

export default Layer.mergeAll(
  ImportRow.toLayer(({ row }) => Effect.succeed(row)),
  NotifyPartner.toLayer(({ text: message, fails }) =>
    fails ? Effect.andThen(Effect.logError(message), Effect.fail(carrierDown(message))) : Effect.void
  ),
  BookCarrier.toLayer(
    Effect.fnUntraced(function* ({ parcel, apiKey }) {
      yield* Effect.log(`Booking parcel ${parcel} with the key`, apiKey)
      yield* Effect.logWarning("The carrier did not pick up")
      return yield* carrierDown("The carrier gave 503")
    })
  ),
  LookUpRate.toLayer(() => Effect.as(Effect.sleep(5), 1.25)),
  Export.toLayer(({ shape }) => Effect.sync(shapes[shape]!)),
  Print.toLayer((payload) => DurableQueue.process(Printer, payload)),
  Interpreter.layer(Import),
  Interpreter.layer(Shipping),
  Interpreter.layer(Gates),
  Interpreter.layer(Review),
  Interpreter.layer(Parent),
  Interpreter.layer(Printing),
  Interpreter.layer(Exports),
  Interpreter.layer(Echoing)
).pipe(Layer.provide(Action.layerCacheEnvironment({ layers: ["rates"], capabilities: {} })))
