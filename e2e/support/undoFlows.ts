/** A trip whose train is sold out, and whose flight cannot be refunded. */
import { Layer, Schema } from "effect"
import { Action, Flow, Interpreter, WaitFor } from "signalbox"
import { Node } from "signalbox/plan"

class Refused extends Schema.TaggedError<Refused>()("Refused", { message: Schema.String }) {}

const booking = { payload: {}, success: Schema.String, error: Refused, tier: "irreversible" } as const
const cancelling = { payload: { booking: Schema.String }, error: Refused, tier: "irreversible" } as const
const [BookRoom, BookFlight, BookTrain] = ["room", "flight", "train"].map((what) =>
  Action.make(`book-${what}`, booking)
)
const [CancelRoom, RefundFlight] = [Action.make("cancel-room", cancelling), Action.make("refund-flight", cancelling)]
const TellGuest = Action.make("tell-guest", { payload: {} })

const Trip = Flow.make("trip", {
  payload: {},
  success: Schema.String,
  error: Refused,
  body: () =>
    Node.steps()
      .step("room", () =>
        Node.undo(BookRoom.call({}), (booking) => Node.andThen(CancelRoom.call({ booking }), TellGuest.call({})))
      )
      .step("flight", () => Node.undo(BookFlight.call({}), (booking) => RefundFlight.call({ booking })))
      .step("confirmed", () => WaitFor.action.call({ name: "go" }))
      .return(() => BookTrain.call({}))
})

export default Layer.mergeAll(
  BookRoom.implement(async () => "R-7"),
  BookFlight.implement(async () => "F-12"),
  BookTrain.implement(() => Promise.reject(new Refused({ message: "The train is sold out" }))),
  CancelRoom.implement(async () => undefined),
  RefundFlight.implement(() => Promise.reject(new Refused({ message: "The fare is not refundable" }))),
  TellGuest.implement(async () => undefined),
  Interpreter.layer(Trip)
)
