import * as Schema from "effect/Schema"
import fc from "fast-check"
import { expect, test } from "vitest"
import { draftOf, initialDraft } from "./draft.ts"
import { pathKey, placeProblems, readDraft } from "./read.ts"
import { payloadShapeOf, shapeOf } from "./shape.ts"

const untouched = (shape) => readDraft(shape, initialDraft(shape))

const shapeFor = (schema) => {
  const document = Schema.toJsonSchemaDocument(schema)
  return payloadShapeOf({ ...document.schema, $defs: document.definitions })
}

const key = fc.constantFrom("a", "b", "constructor", "__proto__", "")

const { value: anyValue, schema: anySchema } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 3 },
    fc.constantFrom(null, true, false, 0, 1.5, -3, 1e-7, "", " ", "a", "1", "two\nlines", "2026-01-31"),
    fc.array(tie("value"), { maxLength: 3 }),
    fc.array(fc.tuple(key, tie("value")), { maxLength: 3 }).map(Object.fromEntries)
  ),
  schema: fc.oneof(
    { maxDepth: 3 },
    fc.constantFrom(
      true,
      { type: "string" },
      { type: "string", format: "date" },
      { type: "integer", nullable: true },
      { type: ["boolean", "number", "null"] },
      { enum: ["a", 0, null] },
      { const: "a" }
    ),
    fc.record({ type: fc.constant("array"), items: tie("schema") }),
    fc.record({ anyOf: fc.array(tie("schema"), { minLength: 1, maxLength: 3 }) }),
    fc.record({
      type: fc.constant("object"),
      properties: fc.array(fc.tuple(key, tie("schema")), { maxLength: 3 }).map(Object.fromEntries),
      required: fc.uniqueArray(key, { maxLength: 2 }),
      additionalProperties: fc.oneof(fc.boolean(), tie("schema"))
    })
  )
}))

test("any value goes from JSON into any form and back unchanged", () => {
  fc.assert(
    fc.property(anySchema, anyValue, (schema, value) => {
      const shape = shapeOf(schema)
      expect(readDraft(shape, draftOf(shape, value)).value).toEqual(value)
    }),
    { seed: 1, numRuns: 2000 }
  )
})

test("an untouched form has defaults and empty required text, and leaves optional fields out", () => {
  const properties = { text: { type: "string" }, note: { type: "string" }, rush: { type: "boolean", default: false } }
  const { value, problems } = untouched(shapeOf({ type: "object", properties, required: ["text"] }))
  expect([value, problems]).toStrictEqual([{ text: "", rush: false }, []])
})

test("a required boolean or number is never guessed", () => {
  const { value, problems } = untouched(shapeFor(Schema.Struct({ approve: Schema.Boolean, amount: Schema.Number })))
  expect(value).toEqual({})
  expect(problems.map(({ message }) => message)).toEqual(["Choose one.", "Enter a number."])
})

test("Effect's numbers, classes, optionals and tuples get plain controls", () => {
  class Address extends Schema.Class("Address")({ city: Schema.String }) {}
  const { properties } = shapeFor(
    Schema.Struct({
      amount: Schema.Number,
      address: Address,
      note: Schema.optional(Schema.String),
      pair: Schema.Tuple([Schema.String, Schema.Int])
    })
  )
  const shapes = properties.map((property) => property.shape())
  expect(shapes.map(({ kind }) => kind)).toEqual(["number", "object", "text", "list"])
  expect([shapes[3].item(0).kind, shapes[3].item(1).kind]).toEqual(["text", "number"])
})

test("a payload without fields is sent as an empty object", () => {
  expect(untouched(shapeFor(Schema.Struct({}))).value).toEqual({})
})

test("a secret stays a secret when it may be null", () => {
  const shape = shapeOf({ writeOnly: true, anyOf: [{ type: "string" }, { type: "null" }] })
  expect(shape).toMatchObject({ format: "secret", nullable: true })
})

test("a schema that refers to itself still gives a form", () => {
  expect(shapeOf({ $ref: "#" }).kind).toBe("json")
  const list = { type: "object", properties: { next: { $ref: "#" } }, required: ["next"] }
  expect(untouched(shapeOf(list)).problems).toHaveLength(1)
})

test("a problem inside raw JSON is shown at the field that holds the JSON", () => {
  const placed = placeProblems([{ path: ["a", "b", 0], message: "Wrong." }], new Set([pathKey(["a"])]))
  expect([...placed]).toEqual([[pathKey(["a"]), "b.0: Wrong."]])
})
