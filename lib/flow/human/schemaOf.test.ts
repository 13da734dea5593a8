import * as Schema from "effect/Schema"
import * as fc from "fast-check"
import { describe, expect, it } from "vitest"
import { jsonCodec } from "../codec.ts"
import { schemaOf } from "./schemaOf.ts"
import { validate } from "./validate.ts"

class Line extends Schema.Class<Line>("Line")({
  quantity: Schema.Int.check(Schema.isBetween({ minimum: 1, maximum: 9 }))
}) {}

const Decision = Schema.Struct({
  approve: Schema.Boolean.annotate({ title: "Approve", default: false }),
  note: Schema.optional(Schema.NonEmptyString.check(Schema.isMaxCodePoints(3)).annotate({ format: "multiline" })),
  level: Schema.optionalKey(Schema.Literals(["low", "high"])),
  share: Schema.NullOr(Schema.Number.check(Schema.isGreaterThan(0))),
  lines: Schema.NonEmptyArray(Line),
  extra: Schema.optional(Schema.Record(Schema.String, Schema.Json))
})

describe("schemaOf", () => {
  it("keeps fields, bounds, choices and hints", () => {
    const line = { quantity: { type: "integer", minimum: 1, maximum: 9 } }
    expect(schemaOf(Decision)).toEqual({
      type: "object",
      properties: {
        approve: { type: "boolean", title: "Approve", default: false },
        note: { type: "string", minLength: 1, maxLength: 3, format: "multiline" },
        level: { enum: ["low", "high"] },
        share: { anyOf: [{ type: "number", exclusiveMinimum: 0 }, { type: "null" }] },
        lines: {
          type: "array",
          minItems: 1,
          items: { type: "object", properties: line, required: ["quantity"], additionalProperties: false }
        },
        extra: { type: "object", properties: {}, required: [], additionalProperties: {} }
      },
      required: ["approve", "share", "lines"],
      additionalProperties: false
    })
  })

  it("accepts no answer that the same schema cannot decode", () => {
    const number = fc.constantFrom(-1, 0, 0.5, 1, 9, 10, null, "NaN")
    const answers = fc.record(
      {
        approve: fc.boolean(),
        note: fc.constantFrom("", "a", "😀😀😀", "abcd"),
        share: number,
        lines: fc.array(fc.record({ quantity: number }), { maxLength: 1 })
      },
      { requiredKeys: ["approve", "share", "lines"], noNullPrototype: true }
    )
    const request = { kind: "json", schema: schemaOf(Decision) }
    const accepted = fc
      .sample(answers, { seed: 1, numRuns: 2_000 })
      .filter((answer) => validate(answer, request) === undefined)
    expect(accepted.length).toBeGreaterThan(50)
    for (const answer of accepted) expect(Schema.decodeUnknownExit(jsonCodec(Decision))(answer)._tag).toBe("Success")
  })

  const Tree = Schema.Struct({ next: Schema.optional(Schema.suspend(() => Tree)) })

  it.each([
    [Schema.String.check(Schema.makeFilter((text) => text !== "x")), /custom filter/],
    [Schema.String.check(Schema.isMaxLength(5)), /isMaxCodePoints/],
    [Schema.String.check(Schema.isPattern(/a/u)), /pattern|RegExp/],
    [Schema.NumberFromString, /transformation/],
    [Schema.Date, /format: "date"/],
    [Schema.Redacted(Schema.Date), /Only JSON/],
    [Schema.Tuple([Schema.String]), /tuples/],
    [Tree, /recursive/]
  ])("refuses what a form could not enforce, and names its field (%#)", (field, message) => {
    expect(() => schemaOf(Schema.Struct({ due: field }))).toThrow(message)
    expect(() => schemaOf(Schema.Struct({ due: field }))).toThrow(/due/)
  })
})

it.each([Schema.Redacted, Schema.RedactedFromValue])("asks for a secret in a password field", (secret) => {
  const schema = secret(Schema.String.check(Schema.isMinCodePoints(8))).annotate({ title: "Key" })
  expect(schemaOf(schema)).toEqual({ type: "string", minLength: 8, title: "Key", format: "password" })
})
