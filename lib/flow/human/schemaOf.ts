/** Turns an Effect Schema into a question's schema. It refuses whatever would let an accepted answer fail to decode. */
import * as Schema from "effect/Schema"
import * as SchemaAST from "effect/SchemaAST"
import { isRedacted } from "../secrets/detect.ts"
import { maxSchemaDepth } from "./limits.ts"
import { describe, type Path } from "./problem.ts"
import { validateSchema } from "./validateSchema.ts"

type Keywords = Record<string, Schema.Json | undefined>

const refuse = (path: Path, message: string): never => {
  throw new TypeError(`HumanTask.schemaOf cannot ask for this. ${describe({ path, message })}`)
}

const filtersOf = (checks: ReadonlyArray<SchemaAST.Check<unknown>> = []): ReadonlyArray<SchemaAST.Filter<unknown>> =>
  checks.flatMap((check) => (check._tag === "Filter" ? [check] : filtersOf(check.checks)))

const tighter = (keyword: string, known: unknown, added: Schema.Json) =>
  typeof known === "number" && typeof added === "number"
    ? Math[/^max|Maximum$/.test(keyword) ? "min" : "max"](known, added)
    : added

const withChecks = (keywords: Keywords, ast: SchemaAST.AST, path: Path): Keywords => {
  const checked = { ...keywords }
  for (const { annotations } of filtersOf(ast.checks)) {
    const toJsonSchema = annotations?.toJsonSchema as ((of: object) => Record<string, Schema.Json>) | undefined
    const added = toJsonSchema?.({ type: keywords.type, schemas: [] })
    // Effect gives a list where the keywords would accept more than the check does.
    if (!added || Array.isArray(added)) {
      const hint = keywords.type === "string" ? " For a text's length, use isMinCodePoints or isMaxCodePoints." : ""
      return refuse(path, `A form cannot check for ${annotations?.expected ?? "a custom filter"}.${hint}`)
    }
    for (const [keyword, value] of Object.entries(added)) checked[keyword] = tighter(keyword, checked[keyword], value)
  }
  return checked
}

const hintsOf = (ast: SchemaAST.AST): Keywords => {
  const sources = [ast.annotations, ...(ast.checks ?? []).map((check) => check.annotations), ast.context?.annotations]
  const { title, description, format, examples, default: preset } = Object.assign({}, ...sources) as Keywords
  return { title, description, format, examples, default: preset }
}

const unionOf = (ast: SchemaAST.Union, path: Path): Keywords => {
  const members = ast.types.filter((member) => !(SchemaAST.isUndefined(member) && SchemaAST.isOptional(ast)))
  if (ast.options?.mode === "oneOf") return refuse(path, "A form has no oneOf.")
  const converted = members.map((member) => convert(member, path))
  if (converted.length === 1) return converted[0]!
  const isChoice = converted.every((member) => Object.keys(member).join() === "const")
  return isChoice ? { enum: converted.map((member) => member.const!) } : { anyOf: converted as Schema.Json }
}

const listOf = ({ elements, rest }: SchemaAST.Arrays, path: Path): Keywords =>
  rest.length === 1 && elements.every((element) => element === rest[0])
    ? { type: "array", items: convert(rest[0]!, [...path, 0]) as Schema.Json, minItems: elements.length || undefined }
    : refuse(path, "A form has no tuples.")

const objectOf = (
  { propertySignatures: fields, indexSignatures: [index, ...more] }: SchemaAST.Objects,
  path: Path
): Keywords => {
  if (
    index &&
    (more.length > 0 || fields.length > 0 || !SchemaAST.isString(index.parameter) || index.parameter.checks)
  ) {
    return refuse(path, "A record's keys must be plain strings.")
  }
  const properties = fields.map(({ name, type }) => [name, convert(type, [...path, String(name)])])
  return {
    type: "object",
    properties: Object.fromEntries(properties) as Schema.Json,
    required: fields.filter(({ type }) => !SchemaAST.isOptional(type)).map(({ name }) => String(name)),
    additionalProperties: index ? (convert(index.type, [...path, "*"]) as Schema.Json) : false
  }
}

const simpleTypes: Readonly<Record<string, string>> = {
  String: "string",
  Number: "number",
  Boolean: "boolean",
  Null: "null"
}

const shapeOf = (ast: SchemaAST.AST, path: Path): Keywords => {
  const encoded = ast.encoding?.[0].to
  if (SchemaAST.isDeclaration(ast) && isRedacted(ast)) {
    // RedactedFromValue is encoded as its own content. Any other encoding is a transformation.
    const content = ast.typeParameters[0]!
    if (!encoded || (ast.encoding?.length === 1 && SchemaAST.toType(encoded) === content))
      return convert(encoded ?? content, path)
  }
  const isClass = SchemaAST.isDeclaration(ast) && encoded && "~constructor" in (ast.annotations ?? {})
  if (isClass && ast.encoding?.length === 1) return convert(encoded, path)
  if (encoded)
    return refuse(path, "A form cannot check a transformation. Ask for the plain value, and convert it afterwards.")
  if (ast._tag in simpleTypes) return { type: simpleTypes[ast._tag] }
  if (SchemaAST.isLiteral(ast) && typeof ast.literal !== "bigint") return { const: ast.literal }
  if (SchemaAST.isEnum(ast)) return { enum: ast.enums.map(([, value]) => value) }
  if (SchemaAST.isUnion(ast)) return unionOf(ast, path)
  if (SchemaAST.isArrays(ast)) return listOf(ast, path)
  if (SchemaAST.isObjects(ast)) return objectOf(ast, path)
  if (SchemaAST.isSuspend(ast)) return convert(ast.thunk(), path)
  const isJson = ast.annotations?.representation === Schema.Json.ast.annotations?.representation
  if (isJson || SchemaAST.isUnknown(ast) || SchemaAST.isAny(ast)) return {}
  return refuse(path, 'Only JSON values can be asked for. For a date, use a string annotated with format: "date".')
}

const convert = (ast: SchemaAST.AST, path: Path): Keywords => {
  if (path.length > maxSchemaDepth) return refuse(path.slice(0, 3), "The schema is recursive, or nested too deeply.")
  const hints = isRedacted(ast) ? { ...hintsOf(ast), format: "password" } : hintsOf(ast)
  const keywords = [withChecks(shapeOf(ast, path), ast, path), hints].flatMap(Object.entries)
  return Object.fromEntries(keywords.filter(([, value]) => value !== undefined))
}

/**
 * The `schema` of a `json` question, from the Effect Schema that `decode` is given. It keeps the annotations `title`,
 * `description`, `format`, `default` and `examples`. A `Redacted` becomes a password field.
 * It throws a TypeError for what a form could not enforce.
 */
export const schemaOf = (schema: Schema.Constraint): Schema.JsonObject => {
  const converted = convert(schema.ast, []) as Schema.JsonObject
  const problem = validateSchema(converted)
  return problem === undefined ? converted : refuse([], problem)
}
