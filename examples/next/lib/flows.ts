/** An expense that a colleague in finance must approve before it is paid. */
import { Schema } from "effect"
import { Action, Flow, HumanTask, Interpreter } from "signalbox"
import { Node } from "signalbox/plan"

const claim = { item: Schema.NonEmptyString, dollars: Schema.Int.check(Schema.isGreaterThan(0)) }

const Pay = Action.make("pay", { payload: claim, success: Schema.String, tier: "irreversible" })

export const Expense = Flow.make("expense", {
  payload: claim,
  success: Schema.String,
  body: ({ item, dollars }) =>
    Node.steps()
      .step("approved", () =>
        HumanTask.action.call({
          name: "Approve expense",
          kind: "confirm",
          prompt: `Pay $${dollars} for ${item}?`,
          assignees: ["finance"],
          excludeStarter: true
        })
      )
      .return(({ approved }) =>
        Node.when(
          approved,
          () => Pay.call({ item, dollars }),
          () => Node.succeed(`Declined $${dollars} for ${item}`)
        )
      )
})

// A real one would call your payment provider here.
const pay = Pay.implement(async ({ item, dollars }) => `Paid $${dollars} for ${item}`)

export default Interpreter.layerAll({ flows: [Expense], actions: [pay] })
