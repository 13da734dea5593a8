import { expectTypeOf, it } from "vitest"
import { Node } from "./index.ts"

declare const successOf: <N>(node: N) => Node.Success<N>

it("keeps the strings of a result as they are written, and widens the rest", () => {
  const ending = Node.when(
    true,
    () => Node.succeed("paid"),
    () => Node.steps().return(() => "declined")
  )
  expectTypeOf(successOf(ending)).toEqualTypeOf<"paid" | "declined">()

  const fields = Node.succeed({ status: "paid", cents: 1, isLate: false, notes: ["a"] })
  expectTypeOf(successOf(fields).status).toEqualTypeOf<"paid">()
  expectTypeOf(successOf(fields).cents).toEqualTypeOf<number>()
  expectTypeOf(successOf(fields).isLate).toEqualTypeOf<boolean>()

  const computed = Node.compute(1, (cents) => ({ order: { status: "open" }, cents }))
  expectTypeOf(successOf(computed).order.status).toEqualTypeOf<"open">()
  expectTypeOf(successOf(Node.succeed({}))).toEqualTypeOf<{}>()
})
