/** Decodes an answer or a signal inside a plan. It may have fields that the flow has no use for. */
import * as Schema from "effect/Schema"
import * as SchemaAST from "effect/SchemaAST"
import { jsonCodec } from "../codec.ts"
import { readsLeniently } from "./lenient.ts"
import { findMisspelt } from "./misspelt.ts"
import { strictCodec } from "./strictCodec.ts"

/** Throws a SchemaError. */
export const decodeGiven = <S extends Schema.ConstraintDecoder<unknown>>(schema: S, json: Schema.Json): S["Type"] => {
  if (readsLeniently()) return Schema.decodeUnknownSync(jsonCodec(schema))(json)
  const codec = strictCodec(schema)
  const misspelt = findMisspelt(SchemaAST.toEncoded(codec.ast), json)
  if (misspelt) throw misspelt
  return Schema.decodeUnknownSync(codec)(json)
}
