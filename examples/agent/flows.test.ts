import { Effect } from "effect"
import { describe, expect, it } from "vitest"
import { posted } from "../books.ts"
import { completion, withMockModel } from "../model/test-support/mockModel.ts"
import flows, { Agent } from "./flows.ts"
import { RefundOrder } from "./tools.ts"

const request = { request: "Refund order A-1042." }
const order = { orderId: "A-1042" }

const toolCalls = (...calls: Array<[name: string, input: object | string]>) =>
  calls.map(([name, input], index) => ({
    id: `call_${index}`,
    type: "function",
    function: { name, arguments: typeof input === "string" ? input : JSON.stringify(input) }
  }))
const calling = (calls: ReturnType<typeof toolCalls>) => completion({ content: null, tool_calls: calls }, "tool_calls")
const answer = completion({ content: "Done." })
const refunded = async () => (await posted("refund", "A-1042")).map(({ cents }) => cents)

describe("the agent", () => {
  it("runs a turn's calls in order, and a risky one only once it is approved, whatever restarts", async () => {
    const calls = toolCalls(["find_order", order], ["refund_order", { ...order, cents: 4200 }], ["find_order", order])
    const { engine, asked } = await withMockModel(flows, [calling(calls), answer])
    const run = await engine.start(Agent, request)
    await engine.restart()
    expect((await run.question()).context).toEqual({ ...order, cents: 4200 })
    expect(await refunded()).toEqual([])

    await run.answer(true)
    expect(await run.result()).toBe("Done.")
    expect(await refunded()).toEqual([4200])
    expect(asked).toHaveLength(2)
    expect(asked[0]!.body.tools).toMatchObject([
      { type: "function", function: { name: "find_order", parameters: { type: "object", required: ["orderId"] } } },
      { type: "function", function: { name: "refund_order", parameters: { required: ["orderId", "cents"] } } }
    ])
    expect(asked[1]!.body.messages.slice(1)).toEqual([
      { role: "user", content: request.request },
      { role: "assistant", content: "", tool_calls: calls },
      { role: "tool", tool_call_id: "call_0", content: expect.stringContaining('"refundedCents":0') },
      { role: "tool", tool_call_id: "call_1", content: "Refunded 4200 cents." },
      { role: "tool", tool_call_id: "call_2", content: expect.stringContaining('"refundedCents":4200') }
    ])
  })

  it("asks about each of several equal calls, in one turn or the next, and tells the model of a refusal", async () => {
    const small = { ...order, cents: 100 }
    const twice = calling(toolCalls(["refund_order", small], ["refund_order", small]))
    const { engine, asked } = await withMockModel(flows, [twice, twice, answer])
    const run = await engine.start(Agent, request)
    for (const isApproved of [true, false, false, true]) await run.answer(isApproved)
    expect(await run.result()).toBe("Done.")
    expect(await refunded()).toEqual([100, 100])
    expect(asked[1]!.body.messages.at(-1)!.content).toContain("a person refused")
  })

  it("tells the model of an unknown tool and of bad arguments, and asks nobody", async () => {
    const calls = toolCalls(
      ["constructor", order],
      ["refund_order", '{"orderId":'],
      ["refund_order", { ...order, cents: -5 }],
      ["refund_order", { ...order, cents: 5, currency: "JPY" }],
      ["find_order", { orderId: "B-1" }]
    )
    const { engine, asked } = await withMockModel(flows, [calling(calls), answer])
    expect(await (await engine.start(Agent, request)).result()).toBe("Done.")
    expect(asked[1]!.body.messages.slice(3).map(({ content }) => content)).toEqual(
      [/no such tool/, /do not fit.*JSON/s, /do not fit.*cents/s, /do not fit.*currency/s, /no such order/].map(
        (words) => expect.stringMatching(words)
      )
    )
    expect(await refunded()).toEqual([])
  })

  it("gives up after eight turns", async () => {
    const { engine, asked } = await withMockModel(flows, [calling(toolCalls(["find_order", order]))])
    expect(await (await engine.start(Agent, request)).error()).toMatchObject({ _tag: "agent/OutOfTurns" })
    expect(asked).toHaveLength(8)
  })

  it("holds the run for a person, and pays no second time, if a crash cuts a refund off", async () => {
    const { engine } = await withMockModel(flows, [
      calling(toolCalls(["refund_order", { ...order, cents: 5 }])),
      answer
    ])
    let payments = 0
    engine.replace(RefundOrder, () => (payments++, Effect.never))
    const run = await engine.start(Agent, request)
    await run.answer(true)
    await engine.restart()
    expect([payments, await run.quarantine()]).toMatchObject([1, [{ cause: "outcome_unknown" }]])
  })
})
