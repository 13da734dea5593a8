import { expect, test } from "vitest"
import { hideInText } from "../store/secrets/passwords.ts"
import { errorLineOf } from "./errorLine.ts"

test.each([
  [{ message: "Expected a string\n  at [0]" }, "Expected a string at [0]"],
  [{ _tag: "Declined", name: "Declined", message: "", stack: "at x", cents: 5 }, "Declined (cents: 5)"],
  [{ name: "Ada", tags: ["new"] }, 'name: Ada, tags: ["new"]'],
  [null, "It failed, with no message"],
  [0, "0"]
])("the error %j is told in one line", (error, line) => expect(errorLineOf(error)).toBe(line))

test("a password of several lines is still masked once they are joined", () => {
  expect(hideInText(errorLineOf("Bad key open\n  sesame"), ["open\n  sesame"])).toBe("Bad key <redacted>")
})
