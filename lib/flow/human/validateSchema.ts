/** The part of JSON Schema that a question may use. A keyword outside it is refused by name, never ignored. */
import { isPlainObject } from "../../plan/values.ts"
import { findExcess } from "./bounds.ts"
import * as limits from "./limits.ts"
import { describe, type Path, type Problem } from "./problem.ts"

const typeNames = ["string", "number", "integer", "boolean", "null", "array", "object"] as const

/** A value of the `type` keyword. */
export type TypeName = (typeof typeNames)[number]

/** A schema that `validateSchema` has accepted. */
export type Subschema = boolean | Keywords

/** The keywords that constrain a value. */
export interface Keywords {
  readonly type?: TypeName | ReadonlyArray<TypeName>
  readonly nullable?: boolean
  readonly enum?: ReadonlyArray<unknown>
  readonly const?: unknown
  readonly properties?: Readonly<Record<string, Subschema>>
  readonly required?: ReadonlyArray<string>
  readonly additionalProperties?: Subschema
  readonly items?: Subschema
  readonly anyOf?: ReadonlyArray<Subschema>
  readonly minimum?: number
  readonly maximum?: number
  readonly exclusiveMinimum?: number
  readonly exclusiveMaximum?: number
  readonly minLength?: number
  readonly maxLength?: number
  readonly minItems?: number
  readonly maxItems?: number
  readonly format?: string
}

type Rule = readonly [expected: string, accepts: (value: unknown) => boolean]

const isText = (value: unknown) => typeof value === "string"
const isTypeName = (value: unknown) => typeNames.includes(value as TypeName)
const isFilledList = (value: unknown): value is Array<unknown> => Array.isArray(value) && value.length > 0
const isSetOf = (value: unknown, accepts: Rule[1]) =>
  Array.isArray(value) && value.every(accepts) && new Set(value).size === value.length

const anything: Rule = ["anything", () => true]
const text: Rule = ["a string", isText]
const number: Rule = ["a number", (value) => typeof value === "number"]
const count: Rule = ["a whole number, zero or more", (value) => Number.isInteger(value) && (value as number) >= 0]

const rules = new Map<string, Rule>(
  Object.entries({
    type: [
      `one of ${typeNames.join(", ")}, or a list of them without repeats`,
      (value) => isTypeName(value) || (isFilledList(value) && isSetOf(value, isTypeName))
    ],
    nullable: ["true or false", (value) => typeof value === "boolean"],
    enum: ["a list of at least one value", isFilledList],
    const: anything,
    properties: ["an object of schemas", isPlainObject],
    required: ["a list of names without repeats", (value) => isSetOf(value, isText)],
    additionalProperties: anything,
    items: anything,
    anyOf: ["a list of at least one schema", isFilledList],
    minimum: number,
    maximum: number,
    exclusiveMinimum: number,
    exclusiveMaximum: number,
    minLength: count,
    maxLength: count,
    minItems: count,
    maxItems: count,
    title: text,
    description: text,
    default: anything,
    examples: ["a list", Array.isArray],
    format: text,
    $comment: text,
    // A custom dialect can change what any keyword means.
    $schema: ["a dialect at json-schema.org", (value) => isText(value) && /^https?:\/\/json-schema\.org\//.test(value)]
  } satisfies Record<string, Rule>)
)

const subschemasOf = (keyword: string, value: unknown): ReadonlyArray<readonly [Path, unknown]> => {
  if (keyword === "items" || keyword === "additionalProperties") return [[[keyword], value]]
  if (keyword === "anyOf") return (value as Array<unknown>).map((member, index) => [[keyword, index], member])
  if (keyword === "properties") return Object.entries(value as object).map(([key, member]) => [[keyword, key], member])
  return []
}

const valuesOf = (keyword: string, value: unknown): ReadonlyArray<unknown> => {
  if (keyword === "enum" || keyword === "examples" || keyword === "required") return value as Array<unknown>
  return keyword === "const" || keyword === "default" ? [value] : []
}

const findProblem = (root: unknown): Problem | undefined => {
  let schemas = 0
  let values = 0

  const visitValue = (value: unknown, depth: number): string | undefined => {
    if (++values > limits.maxSchemaValueNodes) {
      return `The schema holds too many values: the limit is ${limits.maxSchemaValueNodes}.`
    }
    if (depth > limits.maxSchemaValueDepth) {
      return `A value is nested too deeply: the limit is a depth of ${limits.maxSchemaValueDepth}.`
    }
    return typeof value === "object" && value !== null ? visitValues(Object.values(value), depth + 1) : undefined
  }

  const visitValues = (members: ReadonlyArray<unknown>, depth: number): string | undefined =>
    members.reduce<string | undefined>((found, member) => found ?? visitValue(member, depth), undefined)

  const visit = (schema: unknown, path: Path, depth: number): Problem | undefined => {
    if (depth > limits.maxSchemaDepth) {
      return { path, message: `The schema is nested too deeply: the limit is a depth of ${limits.maxSchemaDepth}.` }
    }
    if (typeof schema === "boolean") return undefined
    if (!isPlainObject(schema)) return { path, message: "A schema must be an object, true or false." }
    if (++schemas > limits.maxSchemaNodes) {
      return { path, message: `There are too many schemas: the limit is ${limits.maxSchemaNodes}.` }
    }
    for (const [keyword, value] of Object.entries(schema)) {
      const rule = rules.get(keyword)
      if (rule === undefined) return { path, message: `Unsupported JSON Schema keyword "${keyword}".` }
      if (!rule[1](value)) return { path, message: `"${keyword}" must be ${rule[0]}.` }
      const message = visitValues(valuesOf(keyword, value), 0)
      if (message !== undefined) return { path: [...path, keyword], message }
      for (const [step, subschema] of subschemasOf(keyword, value)) {
        const problem = visit(subschema, [...path, ...step], depth + 1)
        if (problem !== undefined) return problem
      }
    }
    return undefined
  }

  // Each schema is at most two JSON levels beneath the last, and so is a value within the deepest.
  const depth = 2 * (limits.maxSchemaDepth + 2) + limits.maxSchemaValueDepth
  return findExcess(root, { bytes: limits.maxSchemaBytes, nodes: Infinity, depth }) ?? visit(root, [], 0)
}

/** The first reason that a JSON Schema is outside the supported subset or its bounds. `path` is where it was found. */
export const validateSchema = (schema: unknown, path: ReadonlyArray<string> = []): string | undefined => {
  const problem = findProblem(schema)
  return problem && describe({ path: [...path, ...problem.path], message: problem.message })
}
