/** What the agent may do: look an order up, which is safe, and refund one, which is not. */
import { Schema } from "effect"
import { Action } from "signalbox"
import { post, posted, total } from "../books.ts"
import type { ToolCall } from "../model/chat.ts"

const Order = Schema.Struct({ orderId: Schema.NonEmptyString })
const Refund = Schema.Struct({ ...Order.fields, cents: Schema.Int.check(Schema.isGreaterThan(0)) })

export const FindOrder = Action.make("agent/find-order", { payload: Order, success: Schema.String })
export const RefundOrder = Action.make("agent/refund-order", {
  payload: Refund,
  success: Schema.String,
  tier: "irreversible"
})

const offer = (name: string, description: string, schema: Schema.Top) => ({
  type: "function",
  function: {
    name,
    description,
    parameters: Schema.decodeUnknownSync(Schema.Json)(Schema.toJsonSchemaDocument(schema).schema)
  }
})

/** The tools, as the model is told of them. */
export const tools = [
  offer("find_order", "Gives an order's item, its price and what has been refunded, in cents.", Order),
  offer("refund_order", "Pays back part or all of an order. A person must approve it.", Refund)
]

const Request = Schema.Union([
  Schema.Struct({ name: Schema.Literal("find_order"), arguments: Schema.fromJsonString(Order) }),
  Schema.Struct({ name: Schema.Literal("refund_order"), arguments: Schema.fromJsonString(Refund) })
])

/** Checks what the model asked for. A mistake becomes a `problem` to tell it of, so that it can try again. */
export const readCall = ({ function: call }: typeof ToolCall.Type) => {
  const names = tools.map((tool) => tool.function.name)
  if (!names.includes(call.name)) return { problem: `There is no such tool. The tools are ${names.join(" and ")}.` }
  try {
    return Schema.decodeUnknownSync(Request)(call, { onExcessProperty: "error" })
  } catch (error) {
    return { problem: `The arguments do not fit the tool. ${String(error)}` }
  }
}

const orders = new Map([
  ["A-1042", { item: "Desk lamp", cents: 4200 }],
  ["A-1043", { item: "Notebook", cents: 900 }]
])

const lookUp = async (orderId: string) => {
  const order = orders.get(orderId)
  return order && { ...order, refundedCents: total(await posted("refund", orderId)) }
}

export const findOrder = FindOrder.implement(async ({ orderId }) => {
  const order = await lookUp(orderId)
  return order ? JSON.stringify(order) : "There is no such order."
})

export const refundOrder = RefundOrder.implement(async ({ orderId, cents }) => {
  const order = await lookUp(orderId)
  if (!order) return "Not refunded: there is no such order."
  const left = Math.max(0, order.cents - order.refundedCents)
  if (cents > left) return `Not refunded: only ${left} cents of the order are left.`
  await post({ kind: "refund", subject: orderId, cents })
  return `Refunded ${cents} cents.`
})
