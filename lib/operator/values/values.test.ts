import { expect, test } from "vitest"
import { showExit, showInput } from "./values.ts"

const input = (text, inputMasks) => showInput({ text, data: JSON.stringify({ inputMasks }) })
const exit = (stored, exitMasks) => showExit({ text: JSON.stringify(stored), data: JSON.stringify({ exitMasks }) })

test("masks hide what they point at, and nothing else", () => {
  const shown = input('{"a":[1,{"pin":7}],"b":{"c":1},"d":2}', [["a", 1, "pin"], ["b"], ["absent", "x"]])
  expect(shown).toEqual({ value: { a: [1, { pin: "<redacted>" }], b: "<redacted>", d: 2 } })
  expect(input('{"a":1}', [[]])).toEqual({ value: "<redacted>" })
})

test("a mask reaches a key named __proto__, and never a prototype", () => {
  expect(JSON.stringify(input('{"__proto__":"s"}', [["__proto__"]]).value)).toBe('{"__proto__":"<redacted>"}')
  input("{}", [["__proto__", "toString"]])
  expect(String([])).toBe("")
  expect(Object.prototype.toString.call([])).toBe("[object Array]")
})

test("a mask that runs into text hides all of the text", () => {
  expect(input('{"a":"{\\"pin\\":7}"}', [["a", "pin"]])).toEqual({ value: { a: "<redacted>" } })
})

test("a value whose masks cannot be read is not shown", () => {
  expect(showInput({ text: '"secret"', data: "{" })).toEqual({ omitted: "The stored value is damaged." })
  expect(input('"secret"', "all")).toEqual({ omitted: "The stored value is damaged." })
})

test("a damaged, long or deep value is left out with the reason", () => {
  expect(input('{"a":').omitted).toMatch(/damaged/)
  expect(input("1e999").omitted).toMatch(/damaged/)
  expect(showInput({ text: '"123456"', data: "{}" }, 4).omitted).toMatch(/too large/)
  expect(input("[".repeat(20_000) + "]".repeat(20_000)).omitted).toMatch(/too large/)
})

test("an exit says whether it is a result, a typed failure, a defect or an interrupt", () => {
  const failure = (...cause) => ({ _tag: "Failure", cause })
  const die = { _tag: "Die", defect: "bug" }
  expect(exit({ _tag: "Success", value: null })).toEqual({ result: null })
  expect(exit(failure(die))).toEqual({ error: "bug", errorKind: "defect" })
  expect(exit(failure({ _tag: "Interrupt" }))).toEqual({ errorKind: "interrupt" })
  expect(exit(failure(die, { _tag: "Fail", error: { pin: 1 } }), [["cause", 1, "error", "pin"]])).toEqual({
    error: { pin: "<redacted>" },
    errorKind: "failure"
  })
  expect(exit({ _tag: "Other" }).outcomeOmitted).toMatch(/damaged/)
})
