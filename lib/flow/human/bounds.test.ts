import { expect, it } from "vitest"
import { cyclic, nested } from "../../plan/test-support/values.ts"
import { checkAnswerBounds } from "./bounds.ts"
import { checkRequest } from "./request.ts"
import { validateSchema } from "./validateSchema.ts"

/** A string of this size once its quotes are counted. */
const text = (bytes: number) => "x".repeat(bytes - 2)
const count = (length: number) => Array.from({ length }, (_, index) => index)
const ask = (fields: object) => checkRequest({ name: "n", kind: "ask", prompt: "p", ...fields })
const deepSchema = (depth: number, leaf: object = {}) => count(depth).reduce((a) => ({ properties: { a } }), leaf)
const listOf = (bytes: number) => [text(100_000), text(100_000), text(bytes - 200_004)]

it.each<[string, number, (size: number) => string | undefined]>([
  ["an answer's values", 10_000, (size) => checkAnswerBounds(count(size - 1))],
  ["an answer's depth", 64, (size) => checkAnswerBounds(nested(size))],
  ["an answer's bytes", 262_144, (size) => checkAnswerBounds({ k: listOf(size - 6) })],
  ["a string", 131_072, (size) => checkAnswerBounds(text(size))],
  ["a string of wide and escaped characters", 131_072, (size) => checkAnswerBounds(`😀\n${text(size - 6)}`)],
  ["a key", 4_096, (size) => checkAnswerBounds({ [text(size)]: 1 })],
  ["the members of a list", 10_000, (size) => validateSchema({ enum: count(size) })],
  ["a schema's depth", 32, (size) => validateSchema(deepSchema(size))],
  ["nested schemas", 512, (size) => validateSchema({ anyOf: count(size - 1).map(() => ({})) })],
  ["a schema's values", 10_000, (size) => validateSchema({ enum: count(5_000), examples: count(size - 5_000) })],
  ["the depth of a schema's value", 64, (size) => validateSchema(deepSchema(32, { enum: [nested(size)] }))],
  ["a schema's bytes", 262_144, (size) => validateSchema({ enum: listOf(size - 9) })],
  ["a name", 1_024, (size) => ask({ name: text(size) })],
  ["a prompt", 65_536, (size) => ask({ prompt: text(size) })],
  ["options", 256, (size) => ask({ kind: "select", options: count(size).map(String) })],
  ["one option", 4_096, (size) => ask({ kind: "select", options: [text(size)] })],
  ["attempts", 1_000, (size) => ask({ maxAttempts: size })]
])("bounds %s at exactly %d", (_, limit, check) => {
  expect(check(limit)).toBeUndefined()
  expect(check(limit + 1)).toContain(String(limit))
})

it.each([
  [{ a: undefined }, "a: Must be a JSON value, not undefined."],
  [[1n], "[0]: Must be a JSON value, not bigint."],
  [new Map(), "Must be a JSON value, not Map."],
  [[Infinity], "[0]: Must be a finite number."],
  [cyclic(), "self: Must not contain itself."]
])("refuses %o as an answer", (value, reason) => {
  expect(checkAnswerBounds(value)).toBe(reason)
})

it("refuses a getter unread, and a huge value without walking it", () => {
  const guarded = Object.defineProperty({}, "a", { enumerable: true, get: () => expect.unreachable() })
  const doubled = count(60).reduce<unknown>((inner) => [inner, inner], 0)
  expect(checkAnswerBounds(guarded)).toMatch(/getter/)
  expect(checkAnswerBounds(doubled)).toMatch(/too many values/)
  expect(validateSchema({ const: doubled })).toMatch(/Too large/)
  expect(validateSchema(deepSchema(100_000))).toMatch(/too deeply/)
})

it.each([
  [{ properties: { a: { pattern: "x" } } }, 'properties.a: Unsupported JSON Schema keyword "pattern".'],
  [{ anyOf: [{ $ref: "#" }] }, 'anyOf[0]: Unsupported JSON Schema keyword "$ref".'],
  [{ constructor: 1 }, '"constructor"'],
  [{ type: "text" }, '"type" must be'],
  [{ enum: [] }, '"enum" must be'],
  [{ required: "a" }, '"required" must be'],
  [{ minLength: -1 }, '"minLength" must be'],
  [{ exclusiveMinimum: true }, '"exclusiveMinimum" must be'],
  [{ $schema: "https://example.com/dialect" }, '"$schema" must be'],
  [{ items: [{}] }, "items: A schema must be"],
  [null, "A schema must be"]
])("refuses the schema %j", (schema, reason) => {
  expect(validateSchema(schema)).toContain(reason)
})

it.each([
  [{ name: "" }, /name is empty/],
  [{ name: "a\u0000b" }, /control character/],
  [{ maxAttempts: 0 }, /maxAttempts/],
  [{ maxAttempts: 1.5 }, /maxAttempts/],
  [{ timeoutMs: -1 }, /timeoutMs/],
  [{ timeoutMs: Infinity }, /timeoutMs/],
  [{ timeoutMs: NaN }, /timeoutMs/],
  [{ schema: {} }, /"json", not "ask"/],
  [{ kind: "select" }, /needs options/],
  [{ kind: "select", options: [] }, /needs options/],
  [{ kind: "json", schema: { not: {} } }, /^schema: .*"not"/]
])("refuses a question with %o", (fields, reason) => {
  expect(ask(fields)).toMatch(reason)
})
