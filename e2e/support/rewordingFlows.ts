/** A refund whose amount is `REFUND_AMOUNT`, both in its question and in its payment. */
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as Schema from "effect/Schema"
import { Action, Flow, HumanTask, Interpreter, WaitFor } from "signalbox"
import { Node } from "signalbox/plan"

const amount = Number(process.env.REFUND_AMOUNT)

const Pay = Action.make("pay-refund", { payload: { amount: Schema.Int }, success: Schema.Int, tier: "irreversible" })

const Refund = Flow.make("Refund", {
  payload: {},
  success: Schema.Int,
  error: Schema.Unknown,
  body: () =>
    Node.andThen(
      HumanTask.action.call({
        name: "Approve refund",
        kind: "confirm",
        prompt: "Pay this refund?",
        context: { amount }
      }),
      Node.andThen(WaitFor.action.call({ name: "funds" }), Pay.call({ amount }))
    )
})

export default Layer.merge(
  Interpreter.layer(Refund),
  Pay.toLayer((payment) => Effect.succeed(payment.amount))
)
