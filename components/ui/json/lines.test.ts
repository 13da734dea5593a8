import fc from "fast-check"
import { expect, test } from "vitest"
import { linesOf } from "./lines.ts"

const everythingOpen = { get: () => true }

const textOf = ({ name, comma, content }) => {
  if (content.type === "range") return ""
  const [opening, closing] = content.isArray ? "[]" : "{}"
  const body = { leaf: JSON.stringify(content.value), container: opening, close: closing }[content.type]
  return `${name === undefined ? "" : `${JSON.stringify(name)}:`}${body}${comma ? "," : ""}`
}

test("a value that is wholly unfolded reads as its own JSON", () => {
  const wide = fc.nat(2_500).map((length) => Array.from({ length }, (_, index) => index))
  const awkward = fc.constant(JSON.parse('{"__proto__": {"": [false, 0, ""]}, "a/1": []}'))
  fc.assert(
    fc.property(fc.oneof(fc.jsonValue(), wide, awkward), (value) => {
      expect(linesOf(value, everythingOpen).map(textOf).join("")).toBe(JSON.stringify(value))
    }),
    { seed: 1 }
  )
})

test("any of a million items is five clicks away at most, in a few hundred lines", () => {
  const items = Array.from({ length: 1_000_000 }, (_, index) => index)
  for (const wanted of [0, 10, 99, 100, 123_456, 999_999]) {
    const chosen = new Map()
    const holds = ({ content }) => !content.open && content.from <= wanted && wanted < content.to
    for (let range; (range = linesOf(items, chosen).find(holds));) chosen.set(range.path, true)
    const lines = linesOf(items, chosen)
    expect(lines.filter(({ content }) => content.value === wanted)).toHaveLength(1)
    expect(chosen.size).toBeLessThanOrEqual(5)
    expect(lines.length).toBeLessThan(300)
  }
})

test("a value that is both deep and bushy starts with few lines", () => {
  let value = {}
  for (let depth = 0; depth < 1_000; depth++) value = depth < 990 ? { value } : { a: value, b: value, c: value }
  expect(linesOf(value, new Map()).length).toBeLessThan(150)
})
