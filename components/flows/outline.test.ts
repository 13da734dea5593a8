import { expect, test } from "vitest"
import { shapeOf } from "../form/shape.ts"
import { examplePayload, outline } from "./outline.ts"

const struct = (properties, required = Object.keys(properties)) => ({ type: "object", properties, required })
const lines = (schema) => outline(shapeOf(schema)).map(({ depth, name, type }) => `${depth} ${name} ${type}`)

test("an outline names secrets, optional fields and tagged errors", () => {
  const declined = struct({ _tag: { const: "Declined" }, code: { type: "integer" } })
  const schema = struct({ key: { type: "string", writeOnly: true }, why: declined }, ["key"])
  expect(lines(schema)).toEqual(["0 key secret", "0 why? Declined", "1 code whole number"])
})

test("the outline of a recursive schema ends", () => {
  expect(lines(struct({ next: { $ref: "#" } }))).toHaveLength(4)
})

test("there is an example only when every required field has one", () => {
  const fields = { cents: { type: "integer", examples: [0] }, note: { type: "string" } }
  expect(examplePayload(shapeOf(struct(fields, ["cents"])))).toEqual({ cents: 0 })
  expect(examplePayload(shapeOf(struct(fields)))).toBeUndefined()
})
