import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import { expect, it } from "vitest"
import { decodeJson, encodeJson } from "../codec.ts"
import { validate } from "../human/validate.ts"
import { decodeEntered } from "./decodeEntered.ts"
import { ReadsLeniently } from "./lenient.ts"
import { constructGiven } from "./misspelt.ts"

/** The value as it would be stored, or the message of its refusal. */
const enter = (schema, json) =>
  Effect.runSync(
    Effect.match(
      Effect.flatMap(decodeEntered(schema, json), (value) => encodeJson(schema, value)),
      { onSuccess: (stored) => ({ stored }), onFailure: ({ message }) => ({ message }) }
    )
  )

const guessed = [
  "2027-02-30",
  "03/04/2027",
  "March 4",
  "1",
  "2027",
  "2027-03-04T10:00",
  "2027-02-29T10:00:00Z",
  "2027-03-04T24:00Z"
]
const instants = {
  "2028-02-29": "2028-02-29T00:00:00.000Z",
  "2027-03-04T10:00+01:00": "2027-03-04T09:00:00.000Z",
  "2027-03-04T10:00:00.123456-0230": "2027-03-04T12:30:00.123Z",
  "+012027-03-04T00:00:00.000Z": "+012027-03-04T00:00:00.000Z"
}
const paris = "2027-03-04T10:00:00.000+01:00[Europe/Paris]"
const zoned = ["2027-02-30T10:00+01:00", "03/04/2027 10:00+01:00", "2027-07-04T10:00+01:00[Europe/Paris]"]
const numbers = ["", " ", "0x10", "0b1", "1,5", "1 000", "9007199254740993", "1e999", "ten"]

it.each([
  ["Date", guessed, instants],
  ["DateFromString", guessed, instants],
  ["DateTimeUtc", guessed, instants],
  ["DateTimeUtcFromString", guessed, instants],
  ["DateTimeUtcFromDate", guessed, instants],
  ["DateTimeZoned", zoned, { [paris]: paris, "2027-03-04T10:00-05:00": "2027-03-04T10:00:00.000-05:00" }],
  ["DateTimeZonedFromString", zoned, { "2027-03-04T09:00Z[Europe/Paris]": paris }],
  ["TimeZone", ["IST", "CST"], { UTC: "UTC", "+01:00": "+01:00", "Europe/Paris": "Europe/Paris" }],
  [
    "NumberFromString",
    numbers,
    { " 42 ": "42", "+1.50": "1.5", "007": "7", ".5": "0.5", "0": "0", "1e3": "1000", Infinity: "Infinity" }
  ],
  ["FiniteFromString", numbers, { "-0.30000000000000004": "-0.30000000000000004" }],
  ["BigDecimal", ["", "1,5"], { "1.50": "1.5" }],
  ["BigInt", ["", "0x10", "1.5"], { "9007199254740993": "9007199254740993" }],
  ["DurationFromMillis", ["NaN"], { Infinity: "Infinity" }],
  ["DurationFromString", ["", "5", "1,5 seconds"], { "1.5 seconds": "1500 millis" }]
])("reads a %s exactly, or names the field", (name, refused, accepted) => {
  const schema = Schema.Struct({ field: Reflect.get(Schema, name) })
  for (const field of refused)
    expect([field, enter(schema, { field }).message]).toEqual([field, expect.stringContaining('["field"]')])
  for (const [field, stored] of Object.entries(accepted))
    expect(enter(schema, { field })).toEqual({ stored: { field: stored } })
})

class Dated extends Schema.Class("Dated")({ on: Schema.Date }) {}
const Tree = Schema.Struct({ on: Schema.Date, below: Schema.Array(Schema.suspend(() => Tree)) })

it.each([
  ["a list", Schema.Array(Schema.NullOr(Schema.Date)), (on) => [null, on]],
  ["an optional field", Schema.Struct({ on: Schema.optional(Schema.Date) }), (on) => ({ on })],
  ["a record", Schema.Record(Schema.String, Schema.Date), (on) => ({ on })],
  ["a class", Dated, (on) => ({ on })],
  ["an Option", Schema.Option(Schema.Date), (value) => ({ _tag: "Some", value })],
  ["a map", Schema.ReadonlyMap(Schema.String, Schema.Date), (on) => [["on", on]]],
  ["a secret", Schema.Redacted(Schema.Date), (on) => on],
  ["a recursive schema", Tree, (on) => ({ on: "2027-01-01T00:00:00.000Z", below: [{ on, below: [] }] })],
  [
    "JSON in a string",
    Schema.fromJsonString(Schema.Struct({ on: Schema.DateFromString })),
    (on) => JSON.stringify({ on })
  ],
  ["a union with text", Schema.Union([Schema.Date, Schema.String]), (on) => on]
])("checks a date inside %s, and still decodes one that is stored", (_, schema, around) => {
  expect(enter(schema, around("2027-03-04"))).toEqual({ stored: around("2027-03-04T00:00:00.000Z") })
  expect(enter(schema, around("2027-02-30"))).toHaveProperty("message")
  expect(() => Effect.runSync(decodeJson(schema, around("2027-02-30")))).not.toThrow()
})

it("keeps the checks that a schema has of its own", () => {
  const schema = Schema.Struct({ from: Schema.Date, to: Schema.Date }).check(
    Schema.makeFilter(({ from, to }) => from < to || "Backwards")
  )
  expect(enter(schema, { from: "2027-03-04", to: "2027-03-03" })).toEqual({ message: "Backwards" })
})

it.each([
  [
    "date",
    ["2028-02-29"],
    ["next Friday", "2027-02-29", "03/04/2027", "2027-3-4", "", "2027-03-04T00:00:00Z", "2027-03-04\n"]
  ],
  [
    "date-time",
    ["2027-03-04T10:00:00Z", "2027-03-04t10:00:00.5-02:30"],
    ["2027-03-04T10:00:00", "2027-02-30T10:00:00Z", "2027-03-04"]
  ],
  [
    "email",
    ["a.b+c@example.co.uk", "o'neil@localhost", '"a b"@example.com'],
    ["ada", "a@", "a b@c.d", "a..b@c.d", "a@c,d", "a@b.c, d@e.f"]
  ],
  [
    "uri",
    ["https://example.com/a%20b?c#d", "mailto:a@b.c", "urn:isbn:1"],
    ["example.com", "/a", "https://a b", "https://", "C:\\a"]
  ],
  ["hostname", ["not checked"], []]
])("takes only an answer that fits the format %s", (format, fitting, unfit) => {
  const fits = (value) => validate([value], { kind: "json", schema: { items: { format } } }) === undefined
  expect([...fitting, ...unfit, 5].filter(fits)).toEqual([...fitting, 5])
})

it("refuses a misspelt optional field from a program, and allows a wider object", () => {
  const Line = Schema.Struct({ dryRun: Schema.optional(Schema.Boolean) })
  const schema = Schema.Struct({ note: Schema.optionalKey(Schema.String), lines: Schema.optional(Schema.Array(Line)) })
  const refusal = (input) =>
    Effect.runSync(Effect.match(constructGiven(schema, input), { onSuccess: () => undefined, onFailure: String }))
  for (const key of ["Lines", "linse", "linnes"]) expect(refusal({ [key]: [] })).toContain('Did you mean "lines"?')
  expect(refusal({ lines: [{ dry_run: true }] })).toContain('["lines"][0]["dry_run"]')
  expect([refusal({ customer: 1, name: "a" }), refusal({ note: "a", notes: [] })]).toEqual([undefined, undefined])
})

it.each([
  ["data", "date"],
  ["country", "county"],
  ["address1", "address2"],
  ["userIds", "userId"],
  ["form", "from"]
])("lets a program pass %s beside an optional %s", (given, known) => {
  const schema = Schema.Struct({ [known]: Schema.optionalKey(Schema.String) })
  expect(Effect.runSync(constructGiven(schema, { [given]: "a" }))).toEqual({})
})

it("refuses no start by a round that 0.1.0 opened, since it may be a replay", () => {
  const given = constructGiven.bind(null, Schema.Struct({ dryRun: Schema.optionalKey(Schema.Boolean) }))
  const replay = Effect.provideService(
    Effect.suspend(() => given({ dry_run: true })),
    ReadsLeniently,
    true
  )
  expect(Effect.runSync(replay)).toEqual({})
})

it.each([Schema.Date, Schema.DateTimeUtc])("takes other ways to write a time that name its zone (%#)", (schema) => {
  const read = (text) =>
    Effect.runSync(
      Effect.match(decodeEntered(schema, text), { onSuccess: (time) => time.toJSON(), onFailure: () => "refused" })
    )
  for (const text of ["2027-03-04 11:00:00+01:00", "2027-03-04 10:00Z", "Thu, 04 Mar 2027 10:00:00 GMT"])
    expect(read(text)).toBe("2027-03-04T10:00:00.000Z")
  for (const text of ["2027-03-04 10:00:00", "0027-03-04 10:00Z", "2027-02-30 10:00Z", "Tue, 30 Feb 2027 10:00:00 GMT"])
    expect(read(text)).toBe("refused")
})
