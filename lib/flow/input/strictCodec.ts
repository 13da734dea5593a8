/** The JSON form of a schema for values that people type. Stored values are read with `jsonCodec`, as they were written. */
import { memoize } from "effect/Function"
import * as Schema from "effect/Schema"
import * as SchemaAST from "effect/SchemaAST"
import { jsonCodec, type OutcomeSchemas } from "../codec.ts"
import { replaceEncoding, type Rewrite, rewriteParts } from "../rewriteSchema.ts"
import { checksOfDecoders } from "./lenientDecoders.ts"

const tightenLink = (link: SchemaAST.Link): SchemaAST.Link => {
  const check = checksOfDecoders.get(link.transformation)
  const inner = tighten(link.to)
  const to = check ? Schema.make<Schema.Top>(inner).check(check).ast : inner
  return to === link.to ? link : new SchemaAST.Link(to, link.transformation)
}

const tighten: Rewrite = memoize((ast: SchemaAST.AST) => {
  const rebuilt = rewriteParts(ast, tighten)
  const links = ast.encoding?.map(tightenLink)
  const isSame = rebuilt === ast && (links ?? []).every((link, at) => link === ast.encoding?.[at])
  return isSame ? ast : replaceEncoding(rebuilt, links)
})

/** It is `jsonCodec` itself if the schema has no lenient decoder. */
export const strictCodec = memoize((schema: Schema.Constraint): Schema.Codec<unknown, Schema.Json> => {
  const codec = jsonCodec(schema) as unknown as Schema.Codec<unknown, Schema.Json>
  const ast = tighten(codec.ast)
  return ast === codec.ast ? codec : Schema.make(ast)
})

export const hasLenientDecoder = (schema: Schema.Constraint): boolean =>
  strictCodec(schema).ast !== jsonCodec(schema).ast

export const withStrictSuccess = (schemas: OutcomeSchemas): OutcomeSchemas =>
  hasLenientDecoder(schemas.successSchema)
    ? { successSchema: strictCodec(schemas.successSchema), errorSchema: schemas.errorSchema }
    : schemas
