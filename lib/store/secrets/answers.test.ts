import { expect, it } from "vitest"
import { maskAnswer } from "./answers.ts"
import { hidePasswords, redacted } from "./passwords.ts"

const password = { type: "string", format: "password" }
const fields = (properties, more) => ({ type: "object", properties, ...more })
const tagged = (kind, value) => fields({ kind: { const: kind }, value })
const either = { anyOf: [tagged("name", { type: "string" }), tagged("key", password)] }

it.each([
  ["the whole answer", password, "", redacted],
  ["a number", fields({ pin: { type: "integer", format: "password" } }), { pin: 1234 }, { pin: redacted }],
  ["a record", fields({}, { additionalProperties: password }), { a: "x" }, { a: redacted }],
  ["the alternative that is given", either, { kind: "key", value: "x" }, { kind: "key", value: redacted }],
  ["no other alternative", either, { kind: "name", value: "x" }, { kind: "name", value: "x" }],
  ["nothing that is left empty", fields({ a: { anyOf: [password, { type: "null" }] } }), { a: null }, { a: null }],
  [
    "a copy in another field",
    fields({ a: password, b: true }),
    { a: "zebra", b: "a zebra" },
    { a: redacted, b: `a ${redacted}` }
  ],
  ["an answer of the wrong shape", fields({ a: password }), "x", redacted],
  [
    "a misspelt field",
    fields({ password, user: true }),
    { pasword: "x", user: "ada" },
    { pasword: redacted, user: "ada" }
  ]
])("masks %s", (_, schema, answer, shown) => {
  expect(maskAnswer(schema, answer)).toEqual(shown)
})

it("masks a short password only where it stands alone, and a long one before its parts", () => {
  expect(hidePasswords(["ab", "table", 7, 17], ["ab", "7"])).toEqual([redacted, "table", redacted, 17])
  expect(hidePasswords("at zebra-two", ["zebra", "zebra-two"])).toBe(`at ${redacted}`)
})
