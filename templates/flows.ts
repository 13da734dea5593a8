import { Schema } from "effect"
import { Action, Flow, HumanTask, Interpreter } from "signalbox"
import { Node } from "signalbox/plan"

// An action is a step that does something. Signalbox never repeats an irreversible one by itself.
export const Pay = Action.make("pay", { payload: { cents: Schema.Int }, success: Schema.String, tier: "irreversible" })

// Its code is an async function. This is where you would call your payment provider.
const pay = Pay.implement(async ({ cents }) => `Paid ${cents} cents`)

// A flow's body builds a plan, and runs nothing. Each step sees the results of those before it.
export const Refund = Flow.make("refund", {
  description: "Asks for approval, then pays.",
  payload: { cents: Schema.Int.annotate({ examples: [4200] }) },
  success: Schema.String,
  body: ({ cents }) =>
    Node.steps()
      .step("approved", () =>
        HumanTask.action.call({ name: "Approve", kind: "confirm", prompt: `Refund ${cents} cents?` })
      )
      .return(({ approved }) =>
        Node.when(
          approved,
          () => Pay.call({ cents }),
          () => Node.succeed("Declined")
        )
      )
})

// Signalbox serves the default export: each flow, and the code of each action.
export default Interpreter.layerAll({ flows: [Refund], actions: [pay] })
