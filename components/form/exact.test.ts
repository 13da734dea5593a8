import { expect, test } from "vitest"
import { parseJson, parseNumber } from "./exact.ts"

test.each([
  [" 42 ", 42],
  ["0", 0],
  ["+7", 7],
  ["007", 7],
  [".5", 0.5],
  ["5.", 5],
  ["-1.5e3", -1500],
  ["9007199254740991", Number.MAX_SAFE_INTEGER]
])("%j is read as %d", (text, value) => expect(parseNumber(text)).toEqual({ value }))

test.each([
  ["1,5", /comma/],
  ["1,000", /comma/],
  ["1 000", /digits/],
  ["0x10", /digits/],
  ["12px", /digits/],
  [".", /digits/],
  [" ", /digits/],
  ["9007199254740993", /exactly/],
  ["0.12345678901234567890123", /exactly/],
  ["1e999", /exactly/],
  ["1e-999", /exactly/]
])("%j is refused with its cause", (text, cause) => expect(parseNumber(text).error).toMatch(cause))

test("pasted JSON may start with a byte-order mark", () => {
  expect(parseJson('\uFEFF{"a":1}')).toEqual({ value: { a: 1 } })
})

test("a trailing comma is named", () => {
  expect(parseJson('{"a":1,}').error).toMatch(/trailing comma/)
})
