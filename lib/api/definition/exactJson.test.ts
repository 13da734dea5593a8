import * as Result from "effect/Result"
import { expect, test } from "vitest"
import { parseExactJson } from "./exactJson.ts"

const fault = (text) => Result.getOrThrow(Result.flip(parseExactJson(text)))

test.each([
  "0.1",
  "1.50",
  "1e21",
  "0e5",
  "-0",
  "-0.0",
  "100.000",
  "0.00001E-3",
  "6.02E+23",
  "9007199254740992",
  "5e-324",
  '"9007199254740993"',
  '"a\\u0000b\\ud800"',
  '{"__proto__":{"a":1},"a":2}',
  '{"__proto__":null,"constructor":1,"toString":2}'
])("%s is read as JSON.parse reads it", (text) => {
  expect(JSON.stringify(Result.getOrThrow(parseExactJson(text)))).toBe(JSON.stringify(JSON.parse(text)))
})

test.each(["9007199254740993", "1e999", "-1e999", "1e-999", "0.1234567890123456789"])(
  "%s is refused, with the field that holds it",
  (number) => {
    const { code, message } = fault(`{"order":{"lines":[1,{"cents":${number}}]}}`)
    expect(code).toBe("inexact_number")
    expect(message).toContain(`${number} at order.lines[1].cents`)
  }
)

test("an inexact number cannot hide under a key named __proto__", () => {
  expect(fault('{"__proto__":9007199254740993}').code).toBe("inexact_number")
})

test.each(['{"a":1,}', "[1,\n]", '{"a":[{"b":1 , }]}'])("the trailing comma in %j is named", (text) => {
  expect(fault(text).message).toContain("trailing comma")
})

test("a key with two values is refused, and so is nesting without end", () => {
  expect(fault('{"a":1,"a":2}').message).toMatch(/Duplicate key 'a'/)
  expect(fault("[".repeat(100_000)).code).toBe("too_deep")
})

test("a byte-order mark is passed over", () => {
  expect(Result.getOrThrow(parseExactJson("\uFEFF[1]"))).toEqual([1])
})
