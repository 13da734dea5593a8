import { expect, test } from "vitest"
import { ago, duration, timeLeft } from "./time.ts"

test.each([
  [5, "5 ms"],
  [61_000, "1 min 1 s"],
  [7_200_000, "2 h"],
  [277_200_000, "3 d 5 h"]
])("%d ms is written as %s", (ms, text) => expect(duration(ms)).toBe(text))

test.each([
  [7_199_000, "2 h left"],
  [3_599_000, "1 h left"],
  [90_000_000, "25 h left"],
  [400, "1 s left"],
  [-1, "due now"]
])("a deadline %d ms ahead reads %s", (ms, text) => expect(timeLeft(ms, 0)).toBe(text))

test("a moment that the server's clock puts slightly ahead is just now", () => {
  expect(ago(2000, 0)).toBe("just now")
})
