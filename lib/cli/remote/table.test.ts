import { expect, test } from "vitest"
import { table } from "./table.ts"

test("columns line up by their width on screen", () => {
  expect(
    table([
      ["返金", 1],
      ["e\u0301😀", 2],
      ["a\nb\u001b", 3]
    ])
  ).toEqual(["返金       1", "e\u0301😀        2", "a b\\u001b  3"])
})

test("only the last column is cut to fit a terminal", () => {
  expect(
    table(
      [
        ["x".repeat(48), "語".repeat(40)],
        ["id", "y".repeat(30)]
      ],
      80
    )
  ).toEqual([`${"x".repeat(48)}  ${"語".repeat(14)}…`, `${"id".padEnd(48)}  ${"y".repeat(30)}`])
})
