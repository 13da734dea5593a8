/** Small flows that reach each state the API can show. */
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as Schema from "effect/Schema"
import { Action, Flow, HumanTask, Interpreter, RetryPolicy, Sleep, WaitFor } from "../../flow/index.ts"
import { Node } from "../../plan/index.ts"

const value = { value: Schema.Json }
const Secret = Schema.Redacted(Schema.String)
class Declined extends Schema.TaggedError()("Declined", { why: Schema.String }) {}

const Copy = Action.make("Copy", { payload: value, success: Schema.Json })
const Keep = Action.make("Keep", { payload: { pin: Secret }, success: Schema.Struct({ pin: Secret }) })
const Break = Action.make("Break", { payload: { typed: Schema.Boolean }, error: Declined })
const Flake = Action.make("Flake", {
  payload: {},
  error: Declined,
  retryPolicy: RetryPolicy.make({ initialMs: 3_600_000, factor: 1, maxMs: 3_600_000, maxAttempts: 3 })
})
const Pay = Action.make("Pay", { payload: {}, success: Schema.String, tier: "irreversible" })

const Hang = Action.make("Hang", { payload: {} })

const flow = (name, payload, body, more) =>
  Flow.make(name, { payload, body, success: Schema.Json, error: Schema.Unknown, ...more })

const Echo = flow("Echo", value, (payload) => Copy.call(payload), { description: "Gives back its value" })
const Wait = flow("Wait", {}, () => WaitFor.action.call({ name: "go" }))

const flows = [
  Echo,
  Wait,
  flow("Choose", { left: Schema.Boolean }, ({ left }) =>
    Node.branch(Copy.call({ value: left }), {
      if: (chosen) => chosen === true,
      // oxlint-disable-next-line unicorn/no-thenable
      then: () => Copy.call({ value: "left" }),
      else: () => Copy.call({ value: "right" })
    })
  ),
  flow("Ask", { request: Schema.Json }, ({ request }) =>
    HumanTask.action.call({ name: "review", kind: "confirm", prompt: "Go on?", ...request })
  ),
  flow("Vault", { pin: Secret, owner: Schema.String }, ({ pin }) => Keep.call({ pin }), {
    success: Keep.successSchema
  }),
  flow("Fail", { typed: Schema.Boolean }, (payload) => Break.call(payload), { error: Declined }),
  flow("Retry", {}, () => Flake.call({})),
  flow("Hold", {}, () => Break.call({ typed: true }), { error: Declined }).annotate(Flow.SuspendOnFailure, true),
  flow("Nap", {}, () => Sleep.action.call({ millis: 3_600_000 }), { success: Schema.Void }),
  flow("Park", {}, () => Flow.park("paperwork")),
  flow("Parent", {}, () => Wait.child({})),
  flow("Relay", value, (payload) => Echo.to(payload)),
  flow("Beside", {}, () =>
    Node.all({ hang: Hang.call({}), fail: Node.andThen(Break.call({ typed: true }), Copy.call({ value: 1 })) })
  ),
  flow("Payment", {}, () => Pay.call({}))
]

export const layerFlows = Layer.mergeAll(
  Copy.toLayer((payload) => Effect.succeed(payload.value)),
  Keep.toLayer(Effect.succeed),
  Break.toLayer(({ typed }) => (typed ? new Declined({ why: "no funds" }) : Effect.die(new Error("a bug")))),
  Flake.toLayer(() => new Declined({ why: "busy" })),
  Hang.toLayer(() => Effect.never),
  Pay.toLayer(() => Effect.never),
  ...flows.map((each) => Interpreter.layer(each))
)
