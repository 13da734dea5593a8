import type * as Redacted from "effect/Redacted"
import { expectTypeOf, it } from "vitest"
import { Flow, HumanTask } from "../flow/index.ts"
import { Node, type Planned } from "./index.ts"

type Reply = { readonly kind: "done"; readonly answer: string } | { readonly kind: "tool"; readonly tool: number }

declare const lookUp: Node.Node<{ cents: number; ok: boolean; note?: string; at: Date }, "missing", "lookUp">
declare const think: Node.Node<Reply, never, "think">
declare const pay: (cents: number | Planned.Of<number>) => Node.Node<string, "declined", "pay">
declare const secret: Planned.Planned<Redacted.Redacted>

const begun = Node.steps().step("order", () => lookUp)

it("infers results, errors and implementations through a chain", () => {
  const chain = begun.step("paid", ({ order }) => Node.when(order.ok, () => pay(order.cents)))
  type Of<A> = Node.Node<A, "missing" | "declined", "lookUp" | "pay">
  expectTypeOf(chain.return(({ paid }) => paid)).toEqualTypeOf<Of<string | undefined>>()
  expectTypeOf(chain.return(({ order }) => ({ n: order.cents }))).toEqualTypeOf<Of<{ n: number }>>()
  expectTypeOf(begun.return(() => pay(1))).toEqualTypeOf<Of<string>>()
})

it("counts a step's Flow.done as a result of the chain, and not of the step", () => {
  const chain = begun
    .step("kept", ({ order }) =>
      Node.when(
        order.ok,
        () => Node.succeed(1),
        () => Flow.done("no")
      )
    )
    .return(({ kept }) => pay(kept))
  expectTypeOf<Node.Success<typeof chain>>().toEqualTypeOf<string | Flow.Done<string>>()
})

it("decides on the answer to a confirm question, and to no other", () => {
  const asked = begun
    .step("ok", ({ order }) =>
      HumanTask.action.call({ name: "q", kind: "confirm", prompt: Node.text`${order.cents}?` })
    )
    .step("why", () => HumanTask.action.call({ name: "q", kind: "ask", prompt: "Why?" }))
  asked.return(({ ok }) => Node.when(ok, () => pay(1)))
  // @ts-expect-error It is a text.
  asked.return(({ why }) => Node.when(why, () => pay(1)))
  // @ts-expect-error There is no such field.
  HumanTask.action.call({ name: "q", kind: "confirm", prompt: "", timeout: 1 })
})

it("can be built in a loop", () => {
  let chain = Node.steps<Record<string, Planned.Planned<string>>, "declined", "pay">()
  for (const name of ["a", "b"]) chain = chain.step(name, () => pay(1))
})

it("computes on earlier results, and narrows a union", () => {
  begun
    .step("reply", () => think)
    .step("sum", ({ order }) => Node.compute({ order, fee: 1 }, ({ order, fee }) => order.cents + fee))
    .step("big", ({ sum }) =>
      Node.when(
        Node.compute(sum, (cents) => cents > 5000),
        () => pay(sum),
        { label: "Big?" }
      )
    )
    .return(({ reply }) =>
      Node.branch(reply, {
        if: (real) => real.kind === "done",
        then: ({ answer }) => Node.succeed(answer),
        else: ({ tool }) => pay(tool)
      })
    )
  Node.branch(think, { if: ({ kind }) => kind === "done", then: Node.succeed, else: Node.succeed })
  Node.branch(think, { if: (real) => real.kind === "tool", then: ({ tool }) => pay(tool), else: () => pay(0) })
})

it("refuses the common slips", () => {
  // @ts-expect-error The name is taken.
  begun.step("order", () => lookUp)
  // @ts-expect-error There is no such step.
  begun.step("paid", ({ ordr }) => pay(ordr))
  // @ts-expect-error A step gives a node.
  begun.step("cents", ({ order }) => order.cents)
  // @ts-expect-error An object is not a condition.
  begun.step("paid", ({ order }) => Node.when(order, () => pay(1)))
  // @ts-expect-error Nor is a number.
  begun.step("paid", ({ order }) => Node.when(order.cents, () => pay(1)))
  // @ts-expect-error An arm is a function.
  Node.when(true, () => pay(1), pay(2))
  begun.return(({ order }) => Node.text`${order.cents} ${order.ok} ${order.at} ${Node.text`${1}`}`)
  // @ts-expect-error An object has no text.
  begun.return(({ order }) => Node.text`${order}`)
  // @ts-expect-error It may be missing.
  begun.return(({ order }) => Node.text`${order.note}`)
  // @ts-expect-error A text is not masked.
  Node.succeed(Node.text`${secret}`)
})

it("keeps the type of a branch's value in a generic helper", () => {
  const helper = <A>(node: Node.Node<A>, use: (value: Planned.Planned<A>) => Node.Node<string>) =>
    Node.branch(node, { if: () => true, then: use, else: use })
  expectTypeOf(helper(Node.succeed(1), () => Node.succeed("a"))).toEqualTypeOf<Node.Node<string>>()
})
