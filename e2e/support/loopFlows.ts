/** A batch of orders. Every fifth is declined, and each of the rest asks a person and then ships its lines. */
import { Layer, Schema } from "effect"
import { Action, Flow, HumanTask, Interpreter } from "signalbox"
import { Node } from "signalbox/plan"

class Declined extends Schema.TaggedError<Declined>()("Declined", { message: Schema.String }) {}

const order = Schema.Int
const ListOrders = Action.make("list-orders", { payload: {}, success: Schema.Array(order) })
const Charge = Action.make("charge", { payload: { order }, success: Schema.Array(Schema.String), error: Declined })
const Ship = Action.make("ship", { payload: { order, line: Schema.String }, tier: "irreversible" })

const Batch = Flow.make("batch", {
  payload: {},
  success: Schema.Unknown,
  error: Schema.Unknown,
  body: () =>
    Node.steps()
      .step("list", () => ListOrders.call({}))
      .step("orders", ({ list }) =>
        Node.forEach(
          list,
          (order) =>
            Node.steps()
              .step("charge", () => Charge.call({ order }))
              .step("review", () =>
                HumanTask.action.call({ kind: "confirm", name: "Review", prompt: Node.text`Ship order ${order}?` })
              )
              .step("lines", ({ charge }) => Node.forEach(charge, (line) => Ship.call({ order, line })))
              .return(() => null),
          { concurrency: 3, onError: "collect" }
        )
      )
      .return(() => null)
})

export default Layer.mergeAll(
  ListOrders.implement(async () => Array.from({ length: 45 }, (_, index) => 100 + index)),
  Charge.implement(async ({ order }) => {
    if (order % 5 === 1) throw new Declined({ message: `The card of order ${order} has expired` })
    return ["book", "lamp"]
  }),
  Ship.implement(async () => {}),
  Interpreter.layer(Batch)
)
