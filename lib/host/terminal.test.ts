import { expect, test } from "vitest"
import { asText } from "./terminal.ts"

test.each(["می\u200cخواهم", "👩\u200d🎨", "🏳\ufe0f\u200d🌈"])("the joiner that spells %s is kept", (text) => {
  expect(asText(text)).toBe(text)
})

test("any other joiner is spelled out, as are controls and changes of direction", () => {
  expect(asText("pay\u200dout é\u202e\u001b")).toBe("pay\\u200dout é\\u202e\\u001b")
})
