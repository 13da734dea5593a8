import fc from "fast-check"
import { isDeepStrictEqual } from "node:util"
import { expect, test } from "vitest"
import { problems } from "../../lib/flow/human/validate.ts"
import { blankDraft, draftOf, initialDraft, isSettled } from "./draft.ts"
import { parseEntered } from "./entered.ts"
import { readDraft } from "./read.ts"
import { anyJson, isList, isObject, shapeOf } from "./shape.ts"
import { samples } from "./test-support/questions.ts"

const forEveryAnswer = (unusual, check) => {
  const answered = samples(unusual).chain(({ schema, answers }) => answers.map((answer) => ({ schema, answer })))
  const property = fc.property(answered, ({ schema, answer }) => {
    expect(problems(answer, { kind: "json", schema })).toEqual([])
    check(shapeOf(schema), answer)
  })
  fc.assert(property, { seed: 6, numRuns: 1500 })
}

const typeable = { line: /^[^\n]*$/, multiline: /^/, date: /^(\d{4}-\d\d-\d\d)?$/ }

/** What a person gets by using only the controls that a shape offers, or `undefined` if these cannot give the value. */
const fillIn = (shape, value) => {
  if (value === null && shape.nullable) return { kind: "picked", value }
  switch (shape.kind) {
    case "json":
      return { kind: "json", text: JSON.stringify(value) }
    case "text":
      return typeof value === "string" && typeable[shape.format].test(value)
        ? { kind: "typed", text: value }
        : undefined
    case "number":
      return typeof value === "number" ? { kind: "typed", text: String(value) } : undefined
    case "choice":
    case "constant":
      return (shape.options ?? [shape.value])
        .map((option) => ({ kind: "picked", value: option }))
        .find((picked) => isDeepStrictEqual(picked.value, value))
    case "union":
      return shape.variants
        .map((variant, index) => ({ kind: "variant", index, draft: fillIn(variant, value) }))
        .find((draft) => draft.draft && readDraft(shape, draft).problems.length === 0)
    case "list": {
      if (!isList(value) || value.length < shape.min || value.length > shape.max) return undefined
      const items = value.map((item, index) => fillIn(shape.item(index), item))
      return items.every(Boolean) ? { kind: "list", items } : undefined
    }
    default:
      return isObject(value) ? fillInObject(shape, value) : undefined
  }
}

const fillInObject = (shape, value) => {
  const left = new Map(Object.entries(value))
  const fields = [...blankDraft(shape).fields]
  for (const [index, { name, required, shape: shapeOfField }] of shape.properties.entries()) {
    const field = shapeOfField()
    if (!left.has(name) && required) return undefined
    const wanted = left.has(name) ? fillIn(field, left.get(name)) : undefined
    if (left.delete(name) && !wanted) return undefined
    if (!(required && isSettled(field, initialDraft(field)))) fields[index] = wanted
  }
  const extra = [...left].map(([name, entry]) => ({ name, draft: shape.extra && fillIn(shape.extra(), entry) }))
  return extra.every(({ draft }) => draft) ? { kind: "object", fields, extra } : undefined
}

const gives = (shape, draft, answer) => {
  const reading = readDraft(shape, draft)
  expect(reading.problems).toEqual([])
  expect(reading.value).toEqual(answer)
}

test("the fields alone give any valid answer that keeps to the schema's fields and hints", () => {
  forEveryAnswer(false, (shape, answer) => gives(shape, fillIn(shape, answer), answer))
})

test("any valid answer at all can be entered as JSON, and is still valid back in the fields and after a reload", () => {
  forEveryAnswer(true, (shape, answer) => {
    gives(anyJson, fillIn(anyJson, answer), answer)
    const draft = draftOf(shape, answer)
    gives(shape, draft, answer)
    gives(shape, parseEntered(JSON.stringify({ draft, asJson: false }), shape).draft, answer)
  })
})

test.each(["", "null", "{}", '{"asJson":false,"draft":{"kind":"list","items":[]}}', '{"asJson":true,"draft":7}'])(
  "the stored text %j is no draft of a form",
  (text) => expect(parseEntered(text, shapeOf({ type: "object" }))).toBeUndefined()
)
