import type * as Redacted from "effect/Redacted"
import * as Schema from "effect/Schema"
import { expectTypeOf, it } from "vitest"
import { Node, Planned } from "./index.ts"

class Declined extends Schema.TaggedError<Declined>()("Declined", { reason: Schema.String }) {}
class Offline extends Schema.TaggedError<Offline>()("Offline", {}) {}

interface Receipt {
  readonly cents: number
  readonly description: string
  readonly lines: ReadonlyArray<{ readonly sku: string }>
  readonly coupon?: { readonly code: string }
}

declare const charge: Node.Node<Receipt, Declined | Offline, "charge">
declare const mail: Node.Node<boolean, Offline, "mail">
declare const audit: Node.Node<string, never, "audit">
declare const receipt: Planned.Planned<Receipt>
declare const secret: Redacted.Redacted

it("types a value as its JSON projection", () => {
  const node = Node.succeed({ at: new Date(), secret, cents: receipt.cents, all: [receipt], run: () => 1 })
  expectTypeOf<Node.Success<typeof node>>().toEqualTypeOf<{
    at: string | null
    secret: Redacted.Redacted
    cents: number
    all: Array<Receipt>
  }>()
  expectTypeOf(Node.succeed(receipt)).toEqualTypeOf<Node.Node<Receipt>>()
  expectTypeOf(Node.succeed(undefined)).toEqualTypeOf<Node.Node<undefined>>()
  expectTypeOf(Node.succeed(null as Schema.Json)).toEqualTypeOf<Node.Node<Schema.Json>>()
  expectTypeOf(Node.fail(new Offline())).toEqualTypeOf<Node.Node<never, Offline>>()
})

it("keeps a literal where one is expected, and widens it elsewhere", () => {
  const expected: Node.Node<{ readonly status: "paid" | "open" }> = Node.succeed({ status: "paid" })
  expectTypeOf(expected).toExtend<Node.Node<{ readonly status: string }>>()
  const counter = Node.succeed(0)
  expectTypeOf(counter).toEqualTypeOf<Node.Node<number>>()
})

it("types a placeholder's fields, and lets it stand for a wider type", () => {
  expectTypeOf(receipt.description).toEqualTypeOf<Planned.Planned<string>>()
  expectTypeOf(receipt.lines[0]!.sku).toEqualTypeOf<Planned.Planned<string>>()
  expectTypeOf(receipt.coupon.code).toExtend<Planned.Of<string | undefined>>()
  expectTypeOf(receipt.coupon.code).not.toExtend<Planned.Of<string>>()
  expectTypeOf(receipt.cents).toExtend<Planned.Planned<number | null>>()
  expectTypeOf(receipt.cents).toExtend<Planned.Planned<Schema.Json>>()
  expectTypeOf(receipt.cents).not.toExtend<Planned.Of<string>>()
  expectTypeOf(receipt).not.toHaveProperty("missing")
})

it("refuses to compute on a placeholder", () => {
  expectTypeOf(receipt.cents).not.toExtend<number>()
  // @ts-expect-error arithmetic
  Node.succeed(receipt.cents * 2)
  // @ts-expect-error concatenation
  Node.succeed("Paid for " + receipt.description)
  // @ts-expect-error interpolation
  Node.succeed(`${receipt.description}`) // oxlint-disable-line typescript/restrict-template-expressions
})

it("gathers the errors and requirements of every member", () => {
  type Of<A> = Node.Node<A, Offline, "mail" | "audit">
  expectTypeOf(Node.all({ mail, audit })).toEqualTypeOf<Of<{ readonly mail: boolean; readonly audit: string }>>()
  expectTypeOf(Node.race({ mail, audit })).toEqualTypeOf<Of<boolean | string>>()
  expectTypeOf(Node.any({ mail, audit })).toEqualTypeOf<Of<boolean | string>>()
  expectTypeOf(Node.quorum(1, { mail, audit })).toEqualTypeOf<
    Of<{ readonly mail?: boolean; readonly audit?: string }>
  >()
})

it("infers sequences data-first and data-last", () => {
  type Expected = Node.Node<number, Declined | Offline, "charge" | "audit">
  const piped = audit.pipe(
    Node.andThen(charge),
    Node.bindPlanned((paid) => Node.succeed(paid.lines)),
    Node.map(Node.capture({}, (lines) => lines.length)),
    Node.priority(1)
  )
  const direct = Node.bindPlanned(Node.andThen(audit, charge), (paid) => Node.succeed(paid.cents))
  expectTypeOf(piped).toEqualTypeOf<Expected>()
  expectTypeOf(direct).toEqualTypeOf<Expected>()
  // @ts-expect-error andThen takes a node
  Node.andThen(audit, () => mail)
})

it("gathers the requirements of both arms of a branch", () => {
  const node = charge.pipe(Node.branch({ if: (paid) => paid.cents > 0, then: () => mail, else: () => audit }))
  expectTypeOf(node).toEqualTypeOf<Node.Node<boolean | string, Declined | Offline, "charge" | "mail" | "audit">>()
})

it("removes only the errors that a catch handles", () => {
  const some = charge.pipe(Node.catch({ error: Declined, onFailure: (error) => Node.succeed(error.reason) }))
  const every = charge.pipe(Node.catch({ onFailure: (error) => Node.succeed(error._tag) }))
  const direct = Node.catch(charge, { error: Offline, onFailure: () => audit })
  expectTypeOf(some).toEqualTypeOf<Node.Node<Receipt | string, Offline, "charge">>()
  expectTypeOf(every).toEqualTypeOf<
    Node.Node<Receipt | "Declined" | "Offline" | "signalbox/StepFailed", never, "charge">
  >()
  expectTypeOf(direct).toEqualTypeOf<Node.Node<Receipt | string, Declined, "charge" | "audit">>()
})
