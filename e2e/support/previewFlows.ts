/** Flows that get stuck in each way that a preview, a decision or an early wake-up mends. */
import { Effect, Layer, Schema } from "effect"
import { Action, Flow, Interpreter, RetryPolicy, Sleep } from "signalbox"
import { Node } from "signalbox/plan"

class Unreachable extends Schema.TaggedError<Unreachable>()("Unreachable", { message: Schema.String }) {}

const order = { order: Schema.String }
const shaky = { payload: order, error: Unreachable }
const Receipt = Schema.Struct({ receipt: Schema.NonEmptyString, cents: Schema.Int })

const LoadOrder = Action.make("LoadOrder", { payload: order })
const CheckStock = Action.make("CheckStock", { ...shaky, success: Schema.Boolean })
const ShipParcel = Action.make("ShipParcel", { payload: order, tier: "irreversible" })
const TellBuyer = Action.make("TellBuyer", { payload: order, tier: "irreversible" })
const ChargeCard = Action.make("ChargeCard", { payload: order, success: Receipt, tier: "irreversible" })
const FetchRates = Action.make("FetchRates", {
  ...shaky,
  retryPolicy: RetryPolicy.make({ initialMs: 3_600_000, factor: 1, maxMs: 3_600_000 })
})

const Shipment = Flow.make("shipment", {
  ...shaky,
  body: (given) =>
    LoadOrder.call(given).pipe(
      Node.andThen(CheckStock.call(given)),
      Node.branch({ if: (isLow) => isLow, then: () => TellBuyer.call(given), else: () => Node.succeed(null) }),
      Node.andThen(ShipParcel.call(given))
    )
}).annotate(Flow.SuspendOnFailure, true)

const Sale = Flow.make("sale", { payload: order, success: Receipt, body: (given) => ChargeCard.call(given) })
const Quote = Flow.make("quote", { ...shaky, body: (given) => FetchRates.call(given) })

const CoolOff = Flow.make("cool-off", {
  payload: order,
  error: Sleep.SleepRequestInvalid,
  body: (given) => Node.andThen(Sleep.action.call({ millis: 86_400_000 }), ShipParcel.call(given))
})

const failingAtFirst = Effect.flatMap(Action.CurrentAttempt, (attempt) =>
  attempt > 1 ? Effect.void : new Unreachable({ message: "The warehouse did not answer" })
)

export default Layer.mergeAll(
  LoadOrder.toLayer(() => Effect.void),
  CheckStock.toLayer(() => Effect.as(failingAtFirst, false)),
  ShipParcel.toLayer(() => Effect.void),
  TellBuyer.toLayer(() => Effect.void),
  ChargeCard.toLayer(() => Effect.never),
  FetchRates.toLayer(() => failingAtFirst),
  Interpreter.layer(Shipment),
  Interpreter.layer(Sale),
  Interpreter.layer(Quote),
  Interpreter.layer(CoolOff)
)
