/** A flows file of its own: a model drafts a reply to a customer, and a person edits it before it is sent. */
import { Schema } from "effect"
import { Action, Flow, HumanTask, Interpreter } from "signalbox"
import { Node } from "signalbox/plan"
import { save } from "../books.ts"
import { AskModel, askModel, longestText, ModelFailed } from "../model/chat.ts"

const Text = Schema.NonEmptyString.check(Schema.isMaxCodePoints(longestText))

const system = "You draft short, polite replies for a shop's support desk. Promise nothing. Give only the reply's text."

const Send = Action.make("reply/send", {
  payload: { customer: Schema.String, text: Schema.String },
  tier: "irreversible",
  idempotencyKey: ({ customer }) => customer
})

/** The reviewer's form, which opens with the draft in it. */
const reviewOf = (draft?: string) =>
  Schema.Struct({
    text: Text.annotate({ title: "Reply", format: "multiline", default: draft }),
    send: Schema.Boolean.annotate({ title: "Send this reply" })
  })

export const Reply = Flow.make("reply", {
  description: "Has a model draft a reply to a customer, and sends it once a person has reviewed it.",
  payload: {
    customer: Schema.NonEmptyString.annotate({ title: "Customer", examples: ["customer@example.com"] }),
    message: Text.annotate({ title: "Their message", format: "multiline", examples: ["My order has not arrived."] })
  },
  success: Schema.Struct({ sent: Schema.Boolean, text: Schema.String }),
  error: ModelFailed,
  body: ({ customer, message }) =>
    Node.steps()
      .step("draft", () =>
        AskModel.call({
          messages: [
            { role: "system", content: system },
            { role: "user", content: `Draft a reply to this message from a customer:\n\n${message}` }
          ]
        })
      )
      .step("form", ({ draft }) => Node.compute(draft.text, (text) => HumanTask.schemaOf(reviewOf(text))))
      // A prompt is Markdown. What a customer or a model wrote goes in the context and the form, where it stays text.
      .step("review", ({ form }) =>
        HumanTask.action
          .call({
            name: "Review reply",
            kind: "json",
            prompt: "A model drafted this reply. Check it, and edit it if need be.",
            context: { customer, message },
            schema: form
          })
          .pipe(HumanTask.decode(reviewOf()))
      )
      .step("send", ({ review }) =>
        Node.when(review.send, () => Send.call({ customer, text: review.text }), { label: "Send it?" })
      )
      .return(({ review }) => ({ sent: review.send, text: review.text }))
})

const send = Send.implement(({ customer, text }, step) =>
  save("outbox", `${step.key}.json`, JSON.stringify({ to: customer, text }))
)

export default Interpreter.layerAll({ flows: [Reply], actions: [askModel, send] })
