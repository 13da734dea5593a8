import { Effect, Layer, Schema } from "effect"
import { Action, Flow, HumanTask, Interpreter } from "signalbox"
import { Node } from "signalbox/plan"

// An action is a step that does something. Signalbox never repeats an irreversible one by itself.
export const Pay = Action.make("pay", { payload: { cents: Schema.Int }, success: Schema.String, tier: "irreversible" })

// A flow's body builds a plan, and runs nothing.
export const Refund = Flow.make("refund", {
  description: "Asks for approval, then pays.",
  payload: { cents: Schema.Int.annotate({ examples: [4200] }) },
  success: Schema.String,
  error: HumanTask.HumanTaskFailed,
  body: ({ cents }) =>
    Node.branch(HumanTask.action.call({ name: "Approve", kind: "confirm", prompt: `Refund ${cents} cents?` }), {
      if: (answer) => answer === true,
      then: () => Pay.call({ cents }),
      else: () => Node.succeed("Declined")
    })
})

// Signalbox serves this Layer: the code of each action, and each flow.
export default Layer.mergeAll(
  Pay.toLayer(({ cents }) => Effect.succeed(`Paid ${cents} cents`)),
  Interpreter.layer(Refund)
)
