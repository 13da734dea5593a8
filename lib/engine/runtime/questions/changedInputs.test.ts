import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { randomUUID } from "node:crypto"
import { describe, expect, it } from "vitest"
import { revisionOf } from "../../../flow/human/wording.ts"
import { DurableDeferred, Flow } from "../../../flow/index.ts"
import { Node } from "../../../plan/index.ts"
import { inOrder, signal, wrapped } from "../../analysis/adopt/test-support/park.ts"
import { flowOf } from "../../test-support/steps.ts"
import { approve, approveInStep, openDesk } from "./test-support/desk.ts"

const ask = (amount, more = {}) => approve({ context: { amount }, ...more })
const withAmount = (tag, body) =>
  Flow.make(tag, { payload: { amount: Schema.Any }, success: Schema.Any, error: Schema.Any, body })
const code = (make) => (given) => (tools) => {
  const node = make(given, tools)
  return () => node
}

describe("a question that shows 100, and a deploy that pays 10,000 behind it", () => {
  const shapes = {
    "in its context": (amount, { pay }) => inOrder(ask(100), signal(), pay(amount)),
    "in its prompt": (amount, { pay }) => inOrder(approve({ prompt: "Refund $100.00?" }), signal(), pay(amount)),
    "beside a limit of 10,000": (amount, { pay }) =>
      inOrder(approve({ context: { amount: 100, limit: 10_000 } }), signal(), pay(amount)),
    "through a new mapper": (amount, { pay }) =>
      inOrder(ask(100), signal(), amount === 100 ? pay(100) : Node.bindPlanned(wrapped(Node.succeed(amount)), pay)),
    "through mappers that come after it": (amount, { pay }) => {
      const priced = Node.all({ each: Node.map(Node.succeed(100), (shown) => (shown * amount) / 100) })
      return inOrder(
        ask(100),
        signal(),
        Node.bindPlanned(priced, ({ each }) => pay(each))
      )
    },
    "in one arm of two": (amount, { pay }) =>
      Node.branch(inOrder(ask(100), signal()), { if: () => true, then: () => pay(amount), else: () => pay(100) }),
    "in a child": (amount, { pay }) =>
      inOrder(ask(100), signal(), withAmount("child", () => pay(amount)).child({ amount: 100 })),
    "through a constant": (amount, { pay }) => inOrder(ask(100), signal(), Node.bindPlanned(Node.succeed(amount), pay)),
    "in a child that is given a later result": (amount, { pay }) =>
      Node.bindPlanned(inOrder(ask(100), signal()), (go) =>
        withAmount("child", () => pay(amount)).child({ amount: go })
      ),
    "in a round that has begun": (amount, { pay }) =>
      inOrder(ask(100), withAmount("next", () => inOrder(signal(), pay(amount))).to({ amount: 100 })),
    "in the parent of the child that asked": (amount, { pay }) =>
      inOrder(withAmount("child", (given) => ask(given.amount)).child({ amount: 100 }), signal(), pay(amount)),
    "after the step that asked has finished": (amount, { pay, step }) =>
      inOrder(step("asks", {}, Effect.as(approveInStep({ context: { amount } }), null))(), signal(), pay(amount)),
    "after an ended child's question was renamed": (amount, { pay }) =>
      inOrder(flowOf(() => ask(amount, { name: `Approve ${amount}` }), "child").child({}), signal(), pay(amount)),
    "inside a step that is given the amount": (amount, { payInside }) => inOrder(ask(100), signal(), payInside(amount))
  }

  it.each(Object.entries(shapes))("%s: is held, until an adoption keeps the answer", async (_, shape) => {
    const desk = await openDesk(code(shape)(100))
    await desk.answer()
    await desk.deploy(code(shape)(100))
    expect(await desk.check()).toBeUndefined()
    await desk.deploy(code(shape)(10_000))
    expect([await desk.signal(), desk.paid]).toEqual(["quarantined", []])
    const { steps } = await desk.preview()
    expect(JSON.stringify(steps.flatMap(({ reworded }) => reworded.map(({ now }) => now)))).toContain("10000")
    expect([await desk.adopt(), desk.paid]).toEqual(["completed", [10_000]])
  })

  it("is named by a check, and can be asked for again", async () => {
    const shape = code(shapes["in its context"])
    const desk = await openDesk(shape(100))
    await desk.answer()
    await desk.deploy(shape(10_000))
    expect(await desk.check()).toMatchObject({ message: expect.stringContaining("another value than it showed") })
    await desk.signal()
    expect([await desk.adopt({ "root.flow.andThen": null }), desk.paid]).toEqual(["suspended", []])
    expect([await desk.answer(), desk.paid]).toEqual(["completed", [10_000]])
  })

  it("is named by a check while the question is open, unless that will show the new amount", async () => {
    const desk = await openDesk(code(shapes["in its context"])(100))
    await desk.deploy(code(shapes["in its context"])(100))
    expect(await desk.check()).toBeUndefined()
    await desk.deploy(code((amount, { pay }) => inOrder(ask(amount), signal(), pay(amount)))(10_000))
    expect(await desk.check()).toBeUndefined()
    await desk.deploy(code(shapes["in its context"])(10_000))
    expect(await desk.check()).toMatchObject({ message: expect.stringContaining('the open question "Approve"') })
  })

  it("needs consent in the adoption of a plan that has moved too", async () => {
    const desk = await openDesk(code(shapes["in its context"])(100))
    await desk.answer()
    await desk.deploy(code((amount, tools) => wrapped(shapes["in its context"](amount, tools)))(10_000))
    expect((await desk.preview()).steps.filter(({ needsConsent }) => needsConsent)).toHaveLength(1)
  })

  it("is not held again by a restart, once a reworded answer inside a step has been kept", async () => {
    const go = DurableDeferred.await(DurableDeferred.make("WaitFor/go", { success: Schema.Json }))
    const shape = code((amount, { pay, payInline, step }) => {
      const body = Effect.all([approveInStep({ context: { amount } }), go, payInline(1)])
      return inOrder(step("asks", {}, Effect.as(body, null))(), signal("last"), pay(amount))
    })
    const desk = await openDesk(shape(100))
    await desk.answer()
    await desk.deploy(shape(10_000))
    expect([await desk.signal(), await desk.adopt()]).toEqual(["quarantined", "suspended"])
    await desk.deploy(shape(10_000))
    expect([await desk.signal("last"), desk.paid]).toEqual(["completed", [1, 10_000]])
  })

  it("is held if the question was still open, even if the deploy rewords it too", async () => {
    const shape = code((amount, { pay }) => inOrder(ask(100, { prompt: amount > 100 ? "OK?" : "Go?" }), pay(amount)))
    const desk = await openDesk(shape(100))
    await desk.deploy(shape(10_000))
    await expect(desk.answer()).rejects.toMatchObject({ code: "question_changed" })
    const revision = revisionOf((await desk.questions())[0])
    expect([await desk.answer(true, { revision }), desk.paid]).toEqual(["quarantined", []])
  })
})

it.each<[string, (isNew: boolean, tools) => Node.Any, Array<unknown>]>([
  ["changes a value that was not shown", (isNew, { pay }) => inOrder(pay(100), pay(isNew ? 6 : 5)), [100, 6]],
  ["adds a payment in front", (isNew, { pay }) => (isNew ? inOrder(pay(5), pay(100)) : pay(100)), [5, 100]],
  ["removes the payment that was shown", (isNew, { pay }) => (isNew ? pay(5) : inOrder(pay(100), pay(5))), [5]],
  ["adds a field", (isNew, { pay }) => pay({ net: 100, ...(isNew && { tax: 7 }) }), [{ net: 100, tax: 7 }]],
  ["changes a word that the prompt happens to have", (isNew, { pay }) => pay(isNew ? "Stop" : "Go"), ["Stop"]],
  [
    "changes a step that can be run again",
    (isNew, { pay, mail }) => Node.all({ mail: mail(isNew ? 1 : 100), pay: pay(100) }),
    [100]
  ]
])("a deploy that %s holds nothing", async (_, after, paid) => {
  const shape = code((isNew, tools) => inOrder(approve({ context: { net: 100 } }), signal(), after(isNew, tools)))
  const desk = await openDesk(shape(false))
  await desk.answer()
  await desk.deploy(shape(true))
  expect([await desk.check(), await desk.signal(), desk.paid]).toEqual([undefined, "completed", paid])
})

it("a child that chooses its payment by a later result holds nothing", async () => {
  const shape = code((_, { pay }) => {
    const child = withAmount("child", ({ amount }) => (amount ? pay(100) : pay(5)))
    return Node.bindPlanned(inOrder(ask(100), signal()), (go) => child.child({ amount: go }))
  })
  const desk = await openDesk(shape())
  await desk.answer()
  expect([await desk.signal(), desk.paid]).toEqual(["completed", [5]])
})

it("a deploy that changes an arm which the run has not taken holds nothing", async () => {
  const shape = code((amount, { pay }) =>
    Node.branch(ask(100), { if: Boolean, then: () => pay(amount), else: () => inOrder(signal(), pay(5)) })
  )
  const desk = await openDesk(shape(100))
  await desk.answer(false)
  await desk.deploy(shape(10_000))
  expect([await desk.check(), await desk.signal(), desk.paid]).toEqual([undefined, "completed", [5]])
})

it.each([
  ["in the plan", (node) => node],
  ["in the next round", (node) => withAmount("next", () => node).to({ amount: 0 })]
])("a deploy that changes a payment and its own later question %s holds nothing", async (_, place) => {
  const shape = code((amount, { pay }) =>
    inOrder(ask(100), signal(), pay(100), place(inOrder(ask(amount, { name: "Again" }), pay(amount))))
  )
  const desk = await openDesk(shape(100))
  await desk.answer()
  await desk.deploy(shape(200))
  expect([await desk.signal(), await desk.answer(), desk.paid]).toEqual(["suspended", "completed", [100, 200]])
})

it.each([
  ["renames it", () => ask(100, { name: "Sign off" })],
  ["asks another in front", () => inOrder(ask(1, { name: "First" }), ask(100))]
])("a deploy that keeps an ended child's question but %s holds nothing", async (_, changed) => {
  const shape = code((body, { pay }) => inOrder(flowOf(body, "child").child({}), signal(), pay(100)))
  const desk = await openDesk(shape(() => ask(100)))
  await desk.answer()
  await desk.deploy(shape(changed))
  expect([await desk.signal(), desk.paid]).toEqual(["completed", [100]])
})

describe("a question with random text", () => {
  const askAbout = (amount) => approve({ prompt: `Pay ${amount}? (${randomUUID()})`, context: { n: Math.random() } })

  it("is neither reworded nor held by a restart", async () => {
    const shape =
      ({ pay }) =>
      () =>
        Node.bindPlanned(wrapped(Node.succeed(100)), (amount) => inOrder(askAbout(100), signal(), pay(amount)))
    const desk = await openDesk(shape)
    await desk.deploy(shape)
    await desk.answer()
    await desk.deploy(shape)
    expect([await desk.check(), await desk.signal(), desk.paid]).toEqual([undefined, "completed", [100]])
  })

  it("is held if a restart changes an amount that only an implementation reads", async () => {
    const shape =
      (amount) =>
      ({ step, payInline }) => {
        const paying = step("pays", {}, Effect.as(payInline(amount), null))
        return () => inOrder(askAbout(amount), signal(), paying())
      }
    const desk = await openDesk(shape(100))
    await desk.answer()
    await desk.deploy(shape(10_000))
    expect([await desk.signal(), desk.paid]).toEqual(["quarantined", []])
  })

  it.each([
    ["directly", (amount, pay) => pay(amount * 100)],
    [
      "through a mapper",
      (amount, pay) =>
        Node.bindPlanned(
          Node.map(Node.succeed(100), (n) => n * amount),
          pay
        )
    ]
  ])("is held if the random part reaches a step %s", async (_, paying) => {
    let amount = 100
    const shape =
      ({ pay }) =>
      () =>
        inOrder(askAbout(++amount), signal(), paying(amount, pay))
    const desk = await openDesk(shape)
    await desk.answer()
    expect([await desk.signal(), desk.paid]).toEqual(["quarantined", []])
  })
})
