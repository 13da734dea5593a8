import * as Schema from "effect/Schema"
import { expect, test } from "vitest"
import { payloadJsonSchema } from "./payloadSchema.ts"

const secret = { type: "string", writeOnly: true }
const field = (schema) => payloadJsonSchema(Schema.Struct({ field: schema })).properties.field

test("a payload is described in its JSON form, and only its secrets are write-only", () => {
  const payload = Schema.Struct({ due: Schema.Date, pin: Schema.optionalKey(Schema.Redacted(Schema.String)) })
  const { properties, required } = payloadJsonSchema(payload)
  expect(properties).toEqual({ due: { type: "string" }, pin: secret })
  expect(required).toEqual(["due"])
})

test("secrets are marked inside arrays, classes and options", () => {
  class Card extends Schema.Class("Card")({ number: Schema.Redacted(Schema.String) }) {}
  expect(field(Schema.Array(Card)).items.properties.number).toEqual(secret)
  expect(field(Schema.Option(Schema.Redacted(Schema.String))).anyOf[0].properties.value).toEqual(secret)
  expect(field(Schema.Option(Schema.RedactedFromValue(Schema.String))).anyOf[0].properties.value).toEqual(secret)
})

test("a secret keeps its description", () => {
  const pin = Schema.Redacted(Schema.String).annotate({ description: "Four digits" })
  expect(field(pin)).toEqual({ ...secret, description: "Four digits" })
})

test("a recursive payload has its secrets marked at every depth", () => {
  const Tree = Schema.Struct({ key: Schema.Redacted(Schema.String), kids: Schema.Array(Schema.suspend(() => Tree)) })
  const { properties, $defs } = payloadJsonSchema(Tree)
  expect(properties.key).toEqual(secret)
  expect($defs[properties.kids.items.$ref.split("/").at(-1)].properties.key).toEqual(secret)
})

test("a named payload and an empty one both have their fields at the top", () => {
  class Order extends Schema.Class("Order")({ id: Schema.String }) {}
  expect(payloadJsonSchema(Order).properties).toEqual({ id: { type: "string" } })
  expect(payloadJsonSchema(Schema.Struct({}))).toEqual({ type: "object", properties: {} })
})
