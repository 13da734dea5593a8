/** A trip that books a room with a rollback, and a tour that awaits two trips and a queue that has no worker. */
import { Effect, Layer, Schema } from "effect"
import { Action, DurableQueue, Flow, Interpreter, WaitFor } from "signalbox"
import { Node } from "signalbox/plan"

const Tickets = DurableQueue.make({ name: "tickets", payload: { to: Schema.String }, idempotencyKey: ({ to }) => to })
const BookRoom = Action.make("book-room", { payload: {}, tier: "irreversible" })
const Pay = Action.make("pay", { payload: {}, tier: "irreversible" })
const SendTickets = Action.make("send-tickets", { payload: {} })

const Trip = Flow.make("trip", {
  payload: {},
  body: () => BookRoom.call({}).pipe(Node.andThen(WaitFor.action.call({ name: "go" })), Node.andThen(Pay.call({}))),
  error: Schema.Unknown
})

const Tour = Flow.make("tour", {
  payload: {},
  success: Schema.Unknown,
  error: Schema.Unknown,
  body: () => Node.all({ out: Trip.child({}), back: Trip.child({}), tickets: SendTickets.call({}) })
})

export default Layer.mergeAll(
  BookRoom.toLayer(() => Flow.withRollback(Effect.void, () => Effect.void)),
  Pay.toLayer(() => Effect.void),
  SendTickets.toLayer(() => DurableQueue.process(Tickets, { to: "ada" })),
  Interpreter.layer(Trip),
  Interpreter.layer(Tour)
)
