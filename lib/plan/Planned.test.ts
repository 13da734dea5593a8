import { expect, it } from "vitest"
import * as Planned from "./Planned.ts"
import { refusalOf } from "./test-support/values.ts"

it("records field access as a path, even for names that functions have", () => {
  const report = Planned.make<{ rows: Array<{ name: string }> }>("root.andThen")
  expect(Planned.reference(report)).toEqual({ node: "root.andThen", path: [] })
  expect(Planned.reference(report.rows[0]?.name)?.path).toEqual(["rows", "0", "name"])
  expect(Planned.reference(report.rows.length)?.path).toEqual(["rows", "length"])
})

it("is told apart from every other value", () => {
  expect(Planned.isPlanned(Planned.make("a"))).toBe(true)
  expect([null, 1, { node: "a", path: [] }, () => 1].some(Planned.isPlanned)).toBe(false)
})

it("is not taken for a promise", async () => {
  expect(Planned.isPlanned(await Promise.resolve(Planned.make("a")))).toBe(true)
})

const misuses: Record<string, (value: any) => unknown> = {
  arithmetic: (value) => value + 1,
  comparison: (value) => value > 1,
  interpolation: (value) => `${value}`,
  "a call of valueOf": (value) => value.valueOf(),
  "a call of toString": (value) => value.toString(),
  serialising: (value) => JSON.stringify({ value }),
  "a call": (value) => value(),
  "an object spread": (value) => ({ ...value }),
  "an array spread": (value) => [...value],
  "the in operator": (value) => "a" in value,
  "Object.hasOwn": (value) => Object.hasOwn(value, "a"),
  assignment: (value) => (value.a = 1)
}

it.each(Object.entries(misuses))("refuses %s, naming the node and the field", (_, misuse) => {
  expect(refusalOf(() => misuse(Planned.make<{ total: number }>("root.map").total))).toMatchObject({
    _tag: "@smthrs/plan/GraphBuildError",
    code: "planned_value_computed",
    node: "root.map",
    path: ["total"]
  })
})
