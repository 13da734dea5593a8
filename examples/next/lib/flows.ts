/** An expense that a colleague in finance must approve before it is paid. */
import { Effect, Layer, Schema } from "effect"
import { Action, Flow, HumanTask, Interpreter } from "signalbox"
import { Node } from "signalbox/plan"

const claim = { item: Schema.NonEmptyString, dollars: Schema.Int.check(Schema.isGreaterThan(0)) }

const Pay = Action.make("pay", { payload: claim, success: Schema.String, tier: "irreversible" })

export const Expense = Flow.make("expense", {
  payload: claim,
  success: Schema.String,
  error: HumanTask.HumanTaskFailed,
  body: ({ item, dollars }) =>
    HumanTask.action
      .call({
        name: "Approve expense",
        kind: "confirm",
        prompt: `Pay $${dollars} for ${item}?`,
        assignees: ["finance"],
        excludeStarter: true
      })
      .pipe(
        Node.branch({
          if: (answer) => answer === true,
          then: () => Pay.call({ item, dollars }),
          else: () => Node.succeed(`Declined $${dollars} for ${item}`)
        })
      )
})

export default Layer.mergeAll(
  // A real one would call your payment provider here.
  Pay.toLayer(({ item, dollars }) => Effect.succeed(`Paid $${dollars} for ${item}`)),
  Interpreter.layer(Expense)
)
