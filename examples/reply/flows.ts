/** A flows file of its own: a model drafts a reply to a customer, and a person edits it before it is sent. */
import { Effect, Layer, Schema } from "effect"
import { Action, Flow, HumanTask, Interpreter } from "signalbox"
import { Node } from "signalbox/plan"
import { save } from "../books.ts"
import { complete, longestText, ModelError } from "./model.ts"
import { patiently } from "./patiently.ts"
import { modelSettings } from "./settings.ts"

const Text = Schema.NonEmptyString.check(Schema.isMaxCodePoints(longestText))

const Draft = Flow.make("reply/draft", {
  payload: { message: Text },
  success: Schema.String,
  error: ModelError,
  system: "You draft short, polite replies for a shop's support desk. Promise nothing. Give only the reply's text.",
  prompt: ({ message }) => `Draft a reply to this message from a customer:\n\n${message}`
})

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
  error: Schema.Union([ModelError, HumanTask.HumanTaskFailed]),
  body: ({ customer, message }) =>
    Draft.call({ message }).pipe(
      Node.map((draft) => HumanTask.schemaOf(reviewOf(draft))),
      Node.bindPlanned((schema) =>
        // A prompt is Markdown. What a customer or a model wrote goes in the context and the form, where it stays text.
        HumanTask.action.call({
          name: "Review reply",
          kind: "json",
          prompt: "A model drafted this reply. Check it, and edit it if need be.",
          context: { customer, message },
          schema
        })
      ),
      HumanTask.decode(reviewOf()),
      Node.branch({
        if: ({ send }) => send,
        then: ({ text }) => Node.andThen(Send.call({ customer, text }), Node.succeed({ sent: true, text })),
        else: ({ text }) => Node.succeed({ sent: false, text })
      })
    )
})

// The settings are read as the file loads, so a missing one stops the start and not some later run.
const drafting = Layer.unwrap(
  Effect.map(modelSettings, (settings) =>
    Draft.action.toLayer((payload) =>
      patiently(complete(settings, [Draft.system].flat().join("\n"), Draft.prompt(payload)))
    )
  )
)

const sending = Send.toLayer(
  Effect.fnUntraced(function* ({ customer, text }) {
    yield* save("outbox", `${yield* Action.CurrentInvocationKey}.json`, JSON.stringify({ to: customer, text }))
  })
)

export default Layer.mergeAll(drafting, sending, Interpreter.layer(Reply))
