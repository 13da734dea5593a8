/** Random schemas of the subset that questions may use, each with answers that fit it. */
import fc from "fast-check"
import type { Json, JsonObject } from "../shape.ts"

export interface Sample {
  readonly schema: Json
  readonly answers: fc.Arbitrary<Json>
}

/** With `unusual`, answers also hold what fits the schema but not its hints: undeclared fields, lines, odd dates. */
export const samples = (unusual: boolean): fc.Arbitrary<Sample> => {
  const name = fc.constantFrom("a", "b", "c", "constructor", "__proto__", "", "0")
  const line = fc.oneof(fc.constantFrom("", " ", "1", "null"), fc.string({ unit: "grapheme", maxLength: 4 }))
  const lines = fc.array(line, { maxLength: 3 }).map((parts) => parts.join("\n"))
  const dates = fc.constantFrom("2026-01-31", "1999-12-01")
  const numbers = fc.double({ noNaN: true, min: -1e15, max: 1e15 }).map((value) => value + 0)
  const literal = fc.constantFrom<Json>(null, true, false, 0, 1, 1.5, "", "1", "a", [], [1], { a: null })
  const anything = fc.oneof(literal, lines, numbers)
  const of = (schema: Json, answers: fc.Arbitrary<Json>): Sample => ({ schema, answers })
  const anyOf = (members: ReadonlyArray<Sample>) => fc.oneof(...members.map(({ answers }) => answers))

  const typed = [
    of({ type: "string" }, unusual ? lines : line),
    of({ type: "number" }, numbers),
    of({ type: "integer" }, fc.maxSafeInteger()),
    of({ type: "boolean" }, fc.boolean()),
    of({ type: "null" }, fc.constant(null))
  ]

  const leaf = fc.oneof(
    fc.constantFrom(
      ...typed,
      of(true, anything),
      of({}, anything),
      of({ type: "string", format: "date" }, dates),
      of({ type: "string", format: "multiline" }, lines),
      of({ type: "string", minLength: 1, maxLength: 3 }, fc.constantFrom(" ", "é😀!", "abc")),
      of({ type: "integer", minimum: 0, exclusiveMaximum: 9 }, fc.nat(8)),
      of({ type: "number", exclusiveMinimum: 0, maximum: 1 }, fc.constantFrom(5e-324, 0.1, 1))
    ),
    literal.map((value) => of({ const: value }, fc.constant(value))),
    fc.array(literal, { minLength: 1, maxLength: 4 }).map((values) => of({ enum: values }, fc.constantFrom(...values))),
    fc
      .subarray(typed, { minLength: 1 })
      .map((members) => of({ type: members.map(({ schema }) => (schema as JsonObject).type!) }, anyOf(members)))
  )

  const objectOf = (fields: Array<[string, Sample]>, required: Array<string>, extra: Sample | boolean | undefined) => {
    const declared = new Map(fields)
    const others = typeof extra === "object" ? extra.answers : anything
    const describesOthers = typeof extra === "object" && extra.schema !== true
    const hasOthers = describesOthers || (extra !== false && (unusual || declared.size === 0))
    const needed = required.filter((key) => declared.has(key) || extra !== false)
    const answers = fc
      .tuple(fc.subarray([...declared.keys()]), fc.array(name, { maxLength: hasOthers ? 2 : 0 }))
      .map((keys) => [...new Set([...needed, ...keys.flat()])])
      .chain((keys) => fc.tuple(...keys.map((key) => fc.tuple(fc.constant(key), declared.get(key)?.answers ?? others))))
    const schema = {
      type: "object",
      properties: Object.fromEntries([...declared].map(([key, field]) => [key, field.schema])),
      required: needed,
      ...(extra === undefined ? {} : { additionalProperties: typeof extra === "object" ? extra.schema : extra })
    }
    return of(schema, answers.map(Object.fromEntries))
  }

  const withKeywords = (sample: Sample, nullable: boolean, preset: Json | undefined) =>
    typeof sample.schema === "boolean"
      ? sample
      : of(
          {
            ...(sample.schema as JsonObject),
            ...(nullable ? { nullable } : {}),
            ...(preset === undefined ? {} : { default: preset })
          },
          nullable ? fc.option(sample.answers, { freq: 3 }) : sample.answers
        )

  return fc.letrec<{ bare: Sample; sample: Sample }>((tie) => ({
    bare: fc.oneof(
      { maxDepth: 3 },
      leaf,
      fc
        .tuple(tie("sample"), fc.nat(1))
        .map(([item, minItems]) =>
          of(
            { type: "array", items: item.schema, minItems, maxItems: 3 },
            fc.array(item.answers, { minLength: minItems, maxLength: 3 })
          )
        ),
      fc
        .array(tie("sample"), { minLength: 1, maxLength: 3 })
        .map((members) => of({ anyOf: members.map(({ schema }) => schema) }, anyOf(members))),
      fc
        .tuple(
          fc.array(fc.tuple(name, tie("sample")), { maxLength: 3 }),
          fc.uniqueArray(name, { maxLength: 3 }),
          fc.oneof(fc.constantFrom(undefined, true, false), tie("sample"))
        )
        .map((parts) => objectOf(...parts))
    ),
    sample: fc
      .tuple(tie("bare"), fc.boolean(), fc.nat(3))
      .chain(([bare, nullable, dice]) =>
        (dice === 0 ? bare.answers : fc.constant(undefined)).map((preset) => withKeywords(bare, nullable, preset))
      )
  })).sample
}
