/** A refund that a person must approve before any money moves. */
import { Schema } from "effect"
import { Action, Flow, HumanTask, Interpreter } from "signalbox"
import { Node } from "signalbox/plan"
import { post, posted, save, total } from "./books.ts"

const dollars = (cents: number) => (cents / 100).toLocaleString("en-US", { style: "currency", currency: "USD" })

const Money = { orderId: Schema.String, cents: Schema.Int }

const LookUpOrder = Action.make("refund/look-up-order", {
  payload: { orderId: Schema.String },
  success: Schema.Struct({ earlierRefunds: Schema.Int, refundedCents: Schema.Int })
})

// An irreversible action with no idempotency key never runs twice by itself, whatever happens to the process.
const PlaceHold = Action.make("refund/place-hold", { payload: Money, tier: "irreversible" })
const ReleaseHold = Action.make("refund/release-hold", { payload: Money, tier: "irreversible" })
const PayRefund = Action.make("refund/pay-refund", { payload: Money, success: Schema.String, tier: "irreversible" })

// This one has a key: its message is filed under the step's key, so a repeat only writes the same file again.
const WriteToCustomer = Action.make("refund/write-to-customer", {
  payload: { customer: Schema.String, subject: Schema.String, note: Schema.optional(Schema.String) },
  tier: "irreversible",
  idempotencyKey: ({ subject }) => subject
})

// One declaration makes the approver's form and types the answer.
const Decision = Schema.Struct({
  approve: Schema.Boolean.annotate({ title: "Approve the refund" }),
  note: Schema.optional(Schema.String.annotate({ title: "Note to the customer" }).check(Schema.isMaxCodePoints(500)))
})

const threeDays = 3 * 24 * 60 * 60 * 1000

export const Refund = Flow.make("refund", {
  description: "Holds the money, asks for approval, then pays the refund and writes to the customer.",
  payload: {
    orderId: Schema.NonEmptyString.annotate({ title: "Order", examples: ["A-1042"] }),
    customer: Schema.NonEmptyString.annotate({ title: "Customer", examples: ["customer@example.com"] }),
    amountCents: Schema.Int.annotate({ title: "Amount in cents", examples: [4200] }).check(Schema.isGreaterThan(0)),
    reason: Schema.NonEmptyString.annotate({ title: "Reason", examples: ["Arrived damaged"] })
  },
  success: Schema.Struct({ refunded: Schema.Boolean, receipt: Schema.optional(Schema.String) }),
  body: ({ orderId, customer, amountCents: cents, reason }) =>
    Node.steps()
      .step("order", () => LookUpOrder.call({ orderId }))
      .step("history", ({ order }) =>
        Node.compute(order, ({ earlierRefunds, refundedCents }) =>
          earlierRefunds === 0 ? "None" : `${earlierRefunds}, for ${dollars(refundedCents)} in all`
        )
      )
      .step("hold", () => PlaceHold.call({ orderId, cents }))
      .step("decision", ({ history }) =>
        HumanTask.action
          .call({
            name: "Approve refund",
            kind: "json",
            prompt: `Refund **${dollars(cents)}** for order ${orderId}?`,
            schema: HumanTask.schemaOf(Decision),
            context: { order: orderId, customer, reason, earlierRefunds: history },
            timeoutMs: threeDays
          })
          .pipe(
            HumanTask.decode(Decision),
            // A question that nobody answers must not leave the money on hold.
            Node.catch({ label: "Answered in time?", onFailure: () => Node.succeed(Decision.make({ approve: false })) })
          )
      )
      .return(({ decision: { approve, note } }) =>
        Node.when(
          approve,
          () =>
            Node.steps()
              .step("receipt", () => PayRefund.call({ orderId, cents }))
              .step("good news", () =>
                WriteToCustomer.call({ customer, subject: `Your refund for order ${orderId} is on its way`, note })
              )
              .return(({ receipt }) => ({ refunded: true, receipt })),
          () =>
            Node.steps()
              .step("release", () => ReleaseHold.call({ orderId, cents }))
              .step("bad news", () =>
                WriteToCustomer.call({ customer, subject: `We cannot refund order ${orderId}`, note })
              )
              .return(() => ({ refunded: false })),
          { label: "Approved?" }
        )
      )
})

export const RefundLayer = Interpreter.layerAll({
  flows: [Refund],
  actions: [
    LookUpOrder.implement(async ({ orderId }) => {
      const refunds = await posted("refund", orderId)
      return { earlierRefunds: refunds.length, refundedCents: total(refunds) }
    }),
    PlaceHold.implement(({ orderId, cents }) => post({ kind: "hold", subject: orderId, cents })),
    ReleaseHold.implement(({ orderId, cents }) => post({ kind: "hold-released", subject: orderId, cents })),
    PayRefund.implement(async ({ orderId, cents }, step) => {
      await post({ kind: "refund", subject: orderId, cents })
      return `RF-${step.key.slice(0, 8).toUpperCase()}`
    }),
    WriteToCustomer.implement(({ customer, subject, note }, step) =>
      save("outbox", `${step.key}.json`, JSON.stringify({ to: customer, subject, note }, undefined, 2))
    )
  ]
})
