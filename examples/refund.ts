/** A refund that a person must approve before any money moves. */
import { Effect, Layer, Schema } from "effect"
import { Action, Flow, HumanTask, Interpreter } from "signalbox"
import { Node } from "signalbox/plan"
import { post, posted, save } from "./books.ts"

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

// This one has a key: its message is filed under the invocation key, so a repeat only writes the same file again.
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
  body: ({ orderId, customer, amountCents: cents, reason }) => {
    const facts = LookUpOrder.call({ orderId }).pipe(
      Node.map(({ earlierRefunds, refundedCents }) => ({
        order: orderId,
        customer,
        reason,
        earlierRefunds: earlierRefunds === 0 ? "None" : `${earlierRefunds}, for ${dollars(refundedCents)} in all`
      }))
    )
    return Node.bindPlanned(facts, (context) =>
      PlaceHold.call({ orderId, cents }).pipe(
        Node.andThen(
          HumanTask.action.call({
            name: "Approve refund",
            kind: "json",
            prompt: `Refund **${dollars(cents)}** for order ${orderId}?`,
            schema: HumanTask.schemaOf(Decision),
            context,
            timeoutMs: threeDays
          })
        ),
        HumanTask.decode(Decision),
        // A question that nobody answers must not leave the money on hold.
        Node.catch({ onFailure: () => Node.succeed<typeof Decision.Type>({ approve: false }) }),
        Node.branch({
          if: ({ approve }) => approve,
          then: ({ note }) =>
            Node.bindPlanned(PayRefund.call({ orderId, cents }), (receipt) =>
              WriteToCustomer.call({ customer, subject: `Your refund for order ${orderId} is on its way`, note }).pipe(
                Node.andThen(Node.succeed({ refunded: true, receipt }))
              )
            ),
          else: ({ note }) =>
            ReleaseHold.call({ orderId, cents }).pipe(
              Node.andThen(WriteToCustomer.call({ customer, subject: `We cannot refund order ${orderId}`, note })),
              Node.andThen(Node.succeed({ refunded: false }))
            )
        })
      )
    )
  }
})

// The annotation makes a missing implementation a compile error.
const actions: Layer.Layer<Flow.Requirements<typeof Refund>> = Layer.mergeAll(
  LookUpOrder.toLayer(({ orderId }) =>
    Effect.map(posted("refund"), (lines) => {
      const refunds = lines.filter(({ subject }) => subject === orderId)
      return { earlierRefunds: refunds.length, refundedCents: refunds.reduce((sum, { cents = 0 }) => sum + cents, 0) }
    })
  ),
  PlaceHold.toLayer(({ orderId, cents }) => post({ kind: "hold", subject: orderId, cents })),
  ReleaseHold.toLayer(({ orderId, cents }) => post({ kind: "hold-released", subject: orderId, cents })),
  PayRefund.toLayer(
    Effect.fnUntraced(function* ({ orderId, cents }) {
      yield* post({ kind: "refund", subject: orderId, cents })
      return `RF-${(yield* Action.CurrentInvocationKey)?.slice(0, 8).toUpperCase()}`
    })
  ),
  WriteToCustomer.toLayer(
    Effect.fnUntraced(function* ({ customer, subject, note }) {
      const message = JSON.stringify({ to: customer, subject, note }, undefined, 2)
      yield* save("outbox", `${yield* Action.CurrentInvocationKey}.json`, message)
    })
  )
)

export const RefundLayer = Layer.merge(actions, Interpreter.layer(Refund))
