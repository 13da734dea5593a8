import { expect, test } from "vitest"
import { inHeldOrder } from "./useHeldOrder.ts"

const row = (id, status = "running") => ({ id, status })

test("a held row shows its newest state", () => {
  const live = [row("a", "failed"), row("b")]
  expect(inHeldOrder([row("a"), row("b")], live)).toEqual({ rows: live, isBehind: false })
})

test.each([
  ["arrives", ["c", "a", "b"]],
  ["leaves", ["a"]],
  ["overtakes another", ["b", "a"]]
])("a row that %s moves no held row, and the list is known to be behind", (_, ids) => {
  const held = [row("a"), row("b")]
  const live = ids.map((id) => row(id))
  expect(inHeldOrder(held, live)).toEqual({ rows: held, isBehind: true })
})
