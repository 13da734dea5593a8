/**
 * The flows of `sharedNames.db.gz`. The code of version 0.1.0 wrote that database: it started one run of each flow, under
 * the flow's name, answered the first question of `between` and of `shared`, and was stopped.
 */
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as Schema from "effect/Schema"
import { Action, Flow, HumanTask, Interpreter, WaitFor } from "../../../../flow/index.ts"
import { Node } from "../../../../plan/index.ts"

const results = { success: Schema.Any, error: Schema.Any }
const Deploy = Action.make("deploy", { payload: { to: Schema.String }, tier: "irreversible" })
const Release = Flow.make("release", {
  payload: { to: Schema.String, prompt: Schema.String },
  ...results,
  body: ({ to, prompt }) =>
    Node.andThen(HumanTask.action.call({ name: "Approve", kind: "confirm", prompt }), Deploy.call({ to }))
})
const staging = (prompt = "Staging?") => Release.call({ to: "staging", prompt })
const production = (prompt = "Production?") => Release.call({ to: "production", prompt })
const go = () => WaitFor.action.call({ name: "go" })
const ask = (prompt) => HumanTask.action.call({ name: "Approve", kind: "confirm", prompt })

const bodies = {
  sequence: () => Node.andThen(staging(), production()),
  between: () => Node.andThen(staging(), Node.andThen(go(), production())),
  parallel: () => Node.all({ a: staging(), b: production() }),
  equal: () => Node.all({ a: staging("Go on?"), b: production("Go on?") }),
  shared: () => Node.andThen(Node.all({ a: ask("A?"), b: ask("B?") }), Node.andThen(go(), Deploy.call({ to: "both" })))
}

const flows = Object.entries(bodies).map(([tag, body]) => Flow.make(tag, { payload: {}, ...results, body }))

export const sharedNames = (deployed: Array<string>) =>
  Layer.mergeAll(
    Deploy.toLayer(({ to }) => Effect.sync(() => void deployed.push(to))),
    ...flows.map((flow) => Interpreter.layer(flow))
  )
