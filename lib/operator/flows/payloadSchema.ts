/** Describes a payload's JSON form as JSON Schema, for forms and for other programs. */
import { memoize } from "effect/Function"
import * as Schema from "effect/Schema"
import type * as SchemaAST from "effect/SchemaAST"
import type { AnyStructSchema } from "../../flow/codec.ts"
import { type Rewrite, rewriteParts } from "../../flow/rewriteSchema.ts"
import { hasSecret, isRedacted } from "../../flow/secrets/detect.ts"
import { present } from "../present.ts"

const schemaOf = (ast: SchemaAST.AST) => Schema.make<Schema.Top>(ast)

const markSecrets: Rewrite = memoize((ast: SchemaAST.AST) => {
  if (!hasSecret(ast)) return ast
  if (isRedacted(ast)) {
    const { title, description } = ast.annotations as Schema.Annotations.Documentation<unknown>
    return schemaOf(ast).pipe(Schema.annotateEncoded(present({ title, description, writeOnly: true }))).ast
  }
  const encoded = ast.encoding?.at(-1)?.to
  return encoded === undefined ? rewriteParts(ast, markSecrets) : markSecrets(encoded)
})

/** The JSON Schema of a value's JSON form, with its secrets marked `writeOnly`. */
export const valueJsonSchema = ({ ast }: Pick<Schema.Top, "ast">): Schema.JsonObject => {
  // The JSON form forgets a RedactedFromValue inside a container, and is the first to have a place for a Redacted.
  const json = Schema.toCodecJson(schemaOf(markSecrets(ast)))
  const marked = schemaOf(markSecrets(json.ast))
  const { schema, definitions } = Schema.toJsonSchemaDocument(marked)
  // A named payload comes as a bare reference, and whoever draws a form looks for its fields at the top.
  const root = Object.entries(definitions).find(([name]) => schema.$ref === `#/$defs/${name}`)?.[1] ?? schema
  const document = Object.keys(definitions).length === 0 ? root : { ...root, $defs: definitions }
  return JSON.parse(JSON.stringify(document)) as Schema.JsonObject
}

export const payloadJsonSchema = (payload: AnyStructSchema): Schema.JsonObject =>
  // Effect describes a struct with no fields as anything but null.
  Object.keys(payload.fields).length === 0 ? { type: "object", properties: {} } : valueJsonSchema(payload)
