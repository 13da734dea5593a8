import { expect, it } from "vitest"
import { sharedData } from "../../plan/test-support/sharedData.ts"
import { problems, validate } from "./validate.ts"
import { validateSchema } from "./validateSchema.ts"

const suite = sharedData("json-schema-test-suite")

it.skipIf(!suite.isPresent)("agrees with the JSON Schema test suite wherever it accepts the schema", () => {
  const cases = suite
    .list()
    .flatMap((file) => JSON.parse(suite.read(file)))
    .filter(({ schema }) => validateSchema(schema) === undefined)
    .flatMap(({ schema, tests }) => tests.map((test: object) => ({ ...test, schema })))
  const wrong = cases.filter(
    ({ data, schema, valid }) => (validate(data, { kind: "json", schema }) === undefined) !== valid
  )
  // The suite takes every format for an annotation.
  expect(wrong.map(({ schema }) => String(schema.format)).toSorted()).toEqual(["date", "date-time", "email", "uri"])
  expect(cases.length).toBeGreaterThanOrEqual(430)
})

it.each([
  ["ask", ["", "a\u0000\ud800"], [1, null, ["a"]]],
  ["confirm", [true, false], ["true", 0, null]],
  ["select", ["a", ""], ["A", " a", ["a"], null]],
  ["json", [null, 0, false, "not an option", { a: [] }], [undefined, NaN, new Date(0)]]
] as const)("takes only what fits %s", (kind, fitting, unfit) => {
  const fits = (value: unknown) => validate(value, { kind, options: ["a", ""] }) === undefined
  expect([...fitting, ...unfit].filter(fits)).toEqual(fitting)
})

const refund = {
  kind: "json",
  schema: {
    type: "object",
    required: ["reason"],
    additionalProperties: false,
    properties: {
      reason: { enum: ["late", "broken"] },
      note: { type: "string", minLength: 1, nullable: true },
      lines: { items: { properties: { cents: { anyOf: [{ type: "null" }, { type: "integer", maximum: 50 }] } } } }
    }
  }
} as const

it("puts each problem at its field, in plain words", () => {
  expect(problems({ note: "", lines: [{ cents: 51 }, { cents: "5" }], constructor: 1 }, refund)).toEqual([
    { path: ["reason"], message: "This field is required." },
    { path: ["note"], message: "Must have at least 1 character." },
    { path: ["lines", 0, "cents"], message: "Must be at most 50." },
    { path: ["lines", 1, "cents"], message: "Does not fit any of the accepted forms." },
    { path: ["constructor"], message: "This is not allowed here." }
  ])
})

it("gives the first problem as one line", () => {
  expect(validate({ reason: "late", note: null }, refund)).toBeUndefined()
  expect(validate({ reason: "other" }, refund)).toBe('reason: Must be one of "late", "broken".')
  expect(validate({ reason: "late", lines: [{ cents: 51 }] }, refund)).toBe("lines[0].cents: Must be at most 50.")
})

it("takes no answer under a schema that it cannot enforce", () => {
  expect(validate("a", { kind: "json", schema: { pattern: "^a$" } })).toContain('"pattern"')
})

it("keeps its reports bounded, with the reason still in them", () => {
  const reason = validate({ ["k".repeat(4_000)]: 1 }, { kind: "json", schema: { additionalProperties: false } })
  expect(reason).toMatch(/^k{200}\.\.\. \[truncated\]: This is not allowed here\.$/)
  expect(validate("a", { kind: "select", options: ["x".repeat(4_000)] })).toHaveLength(512)
  expect(problems(Array(9_000).fill(1), { kind: "json", schema: { items: false } })).toHaveLength(100)
})
