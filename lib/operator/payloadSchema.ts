/** Describes a payload's JSON form as JSON Schema, for forms and for other programs. */
import { memoize } from "effect/Function"
import * as Schema from "effect/Schema"
import type * as SchemaAST from "effect/SchemaAST"
import { hasSecret, isRedacted } from "../flow/secrets/detect.ts"

type Rewrite = (ast: SchemaAST.AST) => SchemaAST.AST

// Each schema that has parts can rebuild itself around new ones, though Effect's types leave the method out.
const rewriteParts = (ast: SchemaAST.AST, rewrite: Rewrite) =>
  (ast as { recur?: (rewrite: Rewrite) => SchemaAST.AST }).recur?.(rewrite) ?? ast

const markSecrets: Rewrite = memoize((ast: SchemaAST.AST) => {
  if (!hasSecret(ast)) return ast
  if (isRedacted(ast)) return Schema.make<Schema.Top>(ast).pipe(Schema.annotateEncoded({ writeOnly: true })).ast
  const encoded = ast.encoding?.at(-1)?.to
  return encoded === undefined ? rewriteParts(ast, markSecrets) : markSecrets(encoded)
})

/** The JSON Schema of a payload, with its secrets marked `writeOnly`. */
export const payloadJsonSchema = (payload: Schema.Top): Schema.JsonObject => {
  const marked = Schema.make<Schema.Top>(markSecrets(Schema.toCodecJson(payload).ast))
  const { schema, definitions } = Schema.toJsonSchemaDocument(marked)
  // A named payload comes as a bare reference, and whoever draws a form looks for its fields at the top.
  const root = Object.entries(definitions).find(([name]) => schema.$ref === `#/$defs/${name}`)?.[1] ?? schema
  const document = Object.keys(definitions).length === 0 ? root : { ...root, $defs: definitions }
  return JSON.parse(JSON.stringify(document)) as Schema.JsonObject
}
