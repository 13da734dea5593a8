/** Questions that are routed to people, and that lead to steps worth a warning. */
import { Effect, Layer, Schema } from "effect"
import { Action, DurableDeferred, Flow, HumanTask, Interpreter } from "signalbox"
import { Node } from "signalbox/plan"

const SendMoney = Action.make("payout/send-money", { payload: {}, tier: "irreversible" })
const FileRefusal = Action.make("payout/file-refusal", { payload: {} })
const AnswerBadly = Action.make("answer-badly", { payload: { run: Schema.String } })

const outcomes = { then: () => SendMoney.call({}), else: () => FileRefusal.call({}) }

const asking = {
  payload: {
    name: Schema.String,
    prompt: Schema.String,
    assignees: Schema.optionalKey(Schema.Array(Schema.String)),
    excludeStarter: Schema.optionalKey(Schema.Boolean),
    context: Schema.optionalKey(Schema.Json),
    timeoutMs: Schema.optionalKey(Schema.Int)
  },
  error: HumanTask.HumanTaskFailed
}

const Payout = Flow.make("payout", {
  ...asking,
  body: (question) =>
    Node.branch(HumanTask.action.call({ ...question, kind: "confirm" }), { if: (yes) => yes === true, ...outcomes })
})

const Grant = Schema.Struct({ amount: Schema.Int })

const Allowance = Flow.make("allowance", {
  ...asking,
  body: (question) =>
    HumanTask.action
      .call({ ...question, kind: "json", schema: HumanTask.schemaOf(Grant) })
      .pipe(HumanTask.decode(Grant), Node.branch({ if: ({ amount }) => amount > 0, ...outcomes }))
})

/** Only a program can give an answer that the flow refuses. This one gives it to the allowance "Travel". */
const Meddle = Flow.make("meddle", { payload: { run: Schema.String }, body: (payload) => AnswerBadly.call(payload) })

export default Layer.mergeAll(
  SendMoney.toLayer(() => Effect.void),
  FileRefusal.toLayer(() => Effect.void),
  AnswerBadly.toLayer(({ run }) => {
    const question = HumanTask.deferred("Travel", 1)
    const token = DurableDeferred.tokenFromExecutionId(question, { flow: Allowance, executionId: run })
    return Effect.orDie(HumanTask.answer({ token, value: { amount: "plenty" } }))
  }),
  Interpreter.layer(Payout),
  Interpreter.layer(Allowance),
  Interpreter.layer(Meddle)
)
