/** Flows that take a password answer, or a key made from a secret, to every place where it could show. */
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as Logger from "effect/Logger"
import * as Redacted from "effect/Redacted"
import * as Schema from "effect/Schema"
import { Action, Flow, HumanTask, Interpreter } from "../../flow/index.ts"
import { Node } from "../../plan/index.ts"

const text = { text: Schema.String }
const password = { type: "string", format: "password" }
const schema = {
  type: "object",
  properties: {
    user: { type: "string" },
    login: { type: "object", properties: { password } },
    spares: { type: "array", items: { anyOf: [{ type: "number" }, password] } }
  }
}

const Use = Action.make("Use", {
  payload: text,
  success: Schema.String,
  tier: "irreversible",
  idempotencyKey: (given) => given.text
})
const Reject = Action.make("Reject", { payload: text })

const flow = (name, payload, body, more) =>
  Flow.make(name, { payload, body, success: Schema.Json, error: Schema.Unknown, ...more })
const ask = () => HumanTask.action.call({ name: "login", kind: "json", prompt: "Sign in", schema })
const afterAsking = (name, next) => flow(name, {}, () => Node.bindPlanned(ask(), ({ login }) => next(login.password)))

const Asker = flow("Asker", {}, ask)
const Last = flow("Last", text, (payload) => Use.call(payload))
const Child = flow("Child", text, (payload) =>
  Node.andThen(
    HumanTask.action.call({ name: "check", kind: "confirm", prompt: `Is ${payload.text} right?`, context: payload }),
    Last.to(payload)
  )
)
const Choosing = flow("Choosing", text, ({ text: given }) => {
  const options = [given, `${given}${given}`, "none"]
  const properties = {
    [given]: { type: "string", enum: options, default: given, description: `Not ${given}` },
    again: password
  }
  const form = { type: "object", properties, required: [given], additionalProperties: false }
  return Node.all({
    pick: HumanTask.action.call({ name: "pick", kind: "select", prompt: "Which?", options }),
    fill: HumanTask.action.call({ name: "fill", kind: "json", prompt: "Fill in", schema: form }),
    keys: HumanTask.action.call({ name: "keys", kind: "confirm", prompt: "Right?", context: { [given]: 1 } })
  }).pipe(
    Node.map((answers) => JSON.stringify([answers.pick, answers.fill])),
    Node.bindPlanned((chosen) => Node.andThen(Use.call({ text: chosen }), Node.succeed({ [given]: true })))
  )
})
const keyed = { token: Schema.Redacted(Schema.String), order: Schema.String }
const keyedBy = (name, key) =>
  flow(name, keyed, () => Node.succeed(null), {
    idempotencyKey: ({ token, order }) => key(Redacted.value(token), order)
  })

const flows = [
  Asker,
  Last,
  Child,
  flow("Parent", {}, () =>
    Node.bindPlanned(Asker.child({}), ({ login }) =>
      Node.bindPlanned(Use.call({ text: login.password }), (used) => Child.child({ text: used }))
    )
  ),
  Choosing,
  afterAsking("Offering", (given) => Choosing.child({ text: given })),
  afterAsking("Failing", (given) => Reject.call({ text: given })),
  afterAsking("Parking", (given) => Reject.call({ text: given })).annotate(Flow.SuspendOnFailure, true),
  keyedBy("ByToken", (token) => `sync-${token}`),
  keyedBy("ByReversedToken", (token) => token.split("").toReversed().join("")),
  keyedBy("ByOrder", (_, order) => order)
]

export const passwordFlows = () => {
  const used = []
  const logged = []
  const use = (given) =>
    Effect.log(`Using ${given.text}`, given).pipe(
      Effect.annotateLogs(given),
      Effect.map(() => (used.push(given.text), given.text))
    )
  const layer = Layer.mergeAll(
    Use.toLayer(use),
    Reject.toLayer((given) => Effect.die(new Error(`The bank refused ${JSON.stringify(given.text)}`))),
    ...flows.map((each) => Interpreter.layer(each))
  ).pipe(Layer.provide(Logger.layer([Logger.map(Logger.formatJson, (line) => logged.push(line))])))
  return { flows: layer, used, logged, Asker }
}
