/** One flow in two versions. The environment says which, and `ADOPTION_LEDGER` gets a line for each step that runs. */
import { appendFileSync } from "node:fs"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as Schema from "effect/Schema"
import { Action, Flow, HumanTask, Interpreter } from "signalbox"
import { Node } from "signalbox/plan"

const isEdited = process.env.ADOPTION_VERSION === "2"

const payload = { order: Schema.String, amount: Schema.optional(Schema.Number) }
const step = (name: string, tier: "sealed" | "irreversible" = "sealed") =>
  Action.make(`orders/${name}`, { payload, success: Schema.String, tier })

const steps = {
  screen: step("screen-for-fraud"),
  charge: step("charge-card", "irreversible"),
  quote: step("get-quote"),
  insure: step("buy-insurance", "irreversible"),
  ship: step("ship-parcel", "irreversible")
}

const Order = Flow.make("Order", {
  payload: { order: Schema.String, insured: Schema.Boolean },
  success: Schema.String,
  error: Schema.Unknown,
  body: ({ order, insured }) => {
    const quote = () => steps.quote.call({ order })
    const insurance = Node.andThen(
      Node.all(isEdited ? { road: quote(), air: quote() } : { road: quote() }),
      steps.insure.call({ order, amount: isEdited ? 12 : 9 })
    )
    const approval = HumanTask.action.call({ name: "approve-shipping", kind: "confirm", prompt: `Ship ${order}?` })
    const shipping = Node.andThen(approval, steps.ship.call({ order }))
    const body = Node.andThen(steps.charge.call({ order }), insured ? Node.andThen(insurance, shipping) : shipping)
    return isEdited ? Node.andThen(steps.screen.call({ order }), body) : body
  }
})

export default Layer.mergeAll(
  Interpreter.layer(Order),
  ...Object.entries(steps).map(([name, action]) =>
    action.toLayer(({ order }) =>
      Effect.sync(() => {
        appendFileSync(process.env.ADOPTION_LEDGER!, `${order} ${name}\n`)
        return `${name} ${order}`
      })
    )
  )
)
