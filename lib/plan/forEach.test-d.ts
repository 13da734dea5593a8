import * as Schema from "effect/Schema"
import { expectTypeOf, it } from "vitest"
import { Action } from "../flow/index.ts"
import { Node, type Planned } from "./index.ts"

class Declined extends Schema.TaggedError<Declined>()("Declined", { reason: Schema.String }) {}

type Row = { readonly id: string; readonly cents: number; readonly at: Date }

declare const rows: Planned.Planned<ReadonlyArray<Row>>
declare const row: Planned.Planned<Row>
declare const listRows: Node.Node<ReadonlyArray<Row>, "down", "list">
declare const pay: (cents: number | Planned.Of<number>) => Node.Node<string, Declined, "pay">

it("infers results, errors and implementations from any kind of list", () => {
  type Paid = Node.Node<Array<string>, Declined, "pay">
  expectTypeOf(Node.forEach(rows, ({ cents }) => pay(cents))).toEqualTypeOf<Paid>()
  expectTypeOf(Node.forEach([1, 2], (cents) => pay(cents), { concurrency: 2 })).toEqualTypeOf<Paid>()
  expectTypeOf(Node.forEach([{ due: row.cents }, { due: 1 }], ({ due }) => pay(due))).toEqualTypeOf<Paid>()
  expectTypeOf(Node.forEach(rows, (_, index) => pay(index), { onError: "fail" })).toEqualTypeOf<Paid>()
  expectTypeOf(Node.forEach(listRows, ({ cents }) => pay(cents))).toEqualTypeOf<
    Node.Node<Array<string>, Declined | "down", "pay" | "list">
  >()
  expectTypeOf(Node.forEach([row], ({ at }) => Node.succeed(at))).toEqualTypeOf<Node.Node<Array<Date>>>()
})

it("keeps the literals of a plain list", () => {
  const Ship = Action.make("ship", { payload: { by: Schema.Literals(["road", "rail"]) } })
  Node.forEach(["road", "rail"], (by) => Ship.call({ by }))
  // @ts-expect-error No such way.
  Node.forEach(["road", "air"], (by) => Ship.call({ by }))
})

it("collects failures as data that can be filtered and passed to a step", () => {
  const loop = Node.forEach(rows, ({ cents }) => pay(cents), { onError: "collect" })
  expectTypeOf<Node.Error<typeof loop>>().toBeNever()
  const failed = Node.map(loop, (all) => all.filter((one) => !one.ok))
  Node.map(failed, ([first]) => {
    expectTypeOf(first!.item).toEqualTypeOf<Row>()
    if (first!.error._tag === "Declined") expectTypeOf(first!.error.reason).toBeString()
  })
  const Failure = Schema.Struct({ index: Schema.Int, error: Schema.Json, message: Schema.String })
  const Report = Action.make("report", { payload: { failures: Schema.Array(Failure) } })
  Node.bindPlanned(failed, (failures) => Report.call({ failures }))
})

it("refuses the common slips", () => {
  // @ts-expect-error It is no list.
  Node.forEach(row, () => pay(1))
  // @ts-expect-error No such field.
  Node.forEach(rows, (one) => pay(one.amount))
  // @ts-expect-error The builder must give a node.
  Node.forEach(rows, (one) => one.cents)
  // @ts-expect-error No such choice.
  Node.forEach(rows, () => pay(1), { onError: "skip" })
  // @ts-expect-error No such option.
  Node.forEach(rows, () => pay(1), { concurency: 2 })
})
