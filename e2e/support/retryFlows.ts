/** An order whose label printer fails the first time that it is used, and a trip whose first train is full. */
import { Effect, Layer, Schema } from "effect"
import { Action, Flow, HumanTask, Interpreter } from "signalbox"
import { Node } from "signalbox/plan"

class Jammed extends Schema.TaggedError<Jammed>()("Jammed", { message: Schema.String }) {}

const order = { order: Schema.String }
const ChargeCard = Action.make("ChargeCard", { payload: order, tier: "irreversible" })
const BookCourier = Action.make("BookCourier", { payload: order, tier: "irreversible" })
const PrintLabel = Action.make("PrintLabel", { payload: order, error: Jammed })
const TellBuyer = Action.make("TellBuyer", { payload: order, tier: "irreversible" })

const Dispatch = Flow.make("dispatch", {
  payload: order,
  error: Jammed,
  body: (given) => Node.andThen(BookCourier.call(given), PrintLabel.call(given))
})

const Order = Flow.make("order", {
  payload: order,
  error: Schema.Union([Jammed, HumanTask.HumanTaskFailed]),
  body: (given) =>
    HumanTask.action
      .call({ name: "approval", kind: "confirm", prompt: "Send it?" })
      .pipe(
        Node.andThen(ChargeCard.call(given)),
        Node.andThen(Dispatch.child(given)),
        Node.andThen(TellBuyer.call(given))
      )
})

const CheckDates = Action.make("CheckDates", { payload: order })
const BookRoom = Action.make("BookRoom", { payload: order, tier: "irreversible" })
const CancelRoom = Action.make("CancelRoom", { payload: order, tier: "irreversible" })
const BookTrain = Action.make("BookTrain", { payload: order, error: Schema.String })

const Trip = Flow.make("trip", {
  payload: order,
  error: Schema.String,
  body: (given) =>
    CheckDates.call(given).pipe(
      Node.andThen(BookRoom.call(given)),
      Node.andThen(
        Node.catch(BookTrain.call(given), {
          onFailure: () => Node.andThen(CancelRoom.call(given), Node.fail("No train"))
        })
      )
    )
})

let prints = 0
let trains = 0

export default Layer.mergeAll(
  ChargeCard.toLayer(() => Effect.void),
  BookCourier.toLayer(() => Effect.void),
  PrintLabel.toLayer(() => (prints++ === 0 ? new Jammed({ message: "The printer is jammed" }) : Effect.void)),
  TellBuyer.toLayer(() => Effect.void),
  CheckDates.toLayer(() => Effect.void),
  BookRoom.toLayer(() => Effect.void),
  CancelRoom.toLayer(() => Effect.void),
  BookTrain.toLayer(() => (trains++ === 0 ? Effect.fail("The train is full") : Effect.void)),
  Interpreter.layer(Trip),
  Interpreter.layer(Order)
)
