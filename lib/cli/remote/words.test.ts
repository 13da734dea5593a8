import { expect, test } from "vitest"
import { errorLines } from "./words.ts"

test("a defect's stack is shown as the user's own frames, and any other error as its JSON", () => {
  const stack = "Error: no\n    at pay (/app/flows.ts:5:1)\n    at run (/app/node_modules/effect/dist/Fiber.js:8:2)"
  expect(errorLines({ message: "no", stack })).toEqual([
    "{",
    '  "message": "no"',
    "}",
    "    at pay (/app/flows.ts:5:1)"
  ])
  expect(errorLines({ stack: "blue" })).toEqual(["{", '  "stack": "blue"', "}"])
  expect(errorLines(null)).toEqual(["null"])
})
