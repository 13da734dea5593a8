/** Flows that meet a process's hazards. Their steps call a server of the test's, which counts them and holds them. */
import { Effect, Layer, Schema } from "effect"
import { Action, Flow, Interpreter, Sleep } from "signalbox"
import { Node } from "signalbox/plan"

const shape = { payload: { url: Schema.String }, success: Schema.Any, error: Schema.Any }

const Pay = Action.make("pay", { ...shape, tier: "irreversible" })
const Fetch = Action.make("fetch", shape)
const Poison = Action.make("poison", shape)
const Look = Action.make("look", { payload: {}, success: Schema.Any })

const get = ({ url }: { readonly url: string }) => Effect.promise(async () => (await fetch(url)).text())
const die = () => process.kill(process.pid, "SIGKILL")

const TwoSteps = Flow.make("two-steps", {
  ...shape,
  body: ({ url }) =>
    Pay.call({ url: `${url}/first` }).pipe(
      Node.map((reply) => {
        if (process.env.DIE_BETWEEN_STEPS) die()
        return `${url}/second-after-${reply}`
      }),
      Node.bindPlanned((next) => Fetch.call({ url: next }))
    )
})

const Nap = Flow.make("nap", {
  ...shape,
  payload: {},
  body: () => Node.andThen(Sleep.action.call({ millis: 2_000 }), Look.call({}))
})

export default Layer.mergeAll(
  Pay.toLayer(get),
  Fetch.toLayer(get),
  Poison.toLayer((payload) => Effect.map(get(payload), die)),
  Look.toLayer(() => Effect.sync(() => ({ at: Date.now(), offset: new Date(Date.UTC(2030, 0)).getTimezoneOffset() }))),
  Interpreter.layer(TwoSteps),
  Interpreter.layer(Nap),
  Interpreter.layer(Flow.make("poison", { ...shape, body: (payload) => Poison.call(payload) })),
  Interpreter.layer(Flow.make("bystander", { ...shape, body: (payload) => Fetch.call(payload) }))
)
