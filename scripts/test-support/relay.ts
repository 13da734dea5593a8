/** Copied into the example app: a flow that sleeps, and then gives what a server of the test's own says. */
import { Effect, Layer, Schema } from "effect"
import { Action, Flow, Interpreter, Sleep } from "signalbox"
import { Node } from "signalbox/plan"

const Fetch = Action.make("fetch", { payload: { url: Schema.String }, success: Schema.String, tier: "irreversible" })

const Relay = Flow.make("relay", {
  payload: { url: Schema.String, millis: Schema.Int },
  success: Schema.String,
  error: Schema.Unknown,
  body: ({ url, millis }) => Sleep.action.call({ millis }).pipe(Node.andThen(Fetch.call({ url })))
})

export default Layer.mergeAll(
  Fetch.toLayer(({ url }) => Effect.promise(async () => (await fetch(url, { cache: "force-cache" })).text())),
  Interpreter.layer(Relay)
)
