/** Decodes a payload or a result that a person entered, and refuses whatever would be guessed at or dropped. */
import * as Effect from "effect/Effect"
import * as Schema from "effect/Schema"
import * as SchemaIssue from "effect/SchemaIssue"
import { sortedJson } from "../../plan/digest.ts"
import { isPlainObject } from "../../plan/values.ts"
import { decodeJson, encodeJson } from "../codec.ts"
import { hasLenientDecoder, strictCodec } from "./strictCodec.ts"

const pathOfDifference = (a: unknown, b: unknown): Array<string | number> => {
  const areAlike = (isPlainObject(a) && isPlainObject(b)) || (Array.isArray(a) && Array.isArray(b))
  for (const [key, part] of areAlike ? Object.entries(a) : []) {
    const other: unknown = Reflect.get(b as object, key)
    if (sortedJson(part) !== sortedJson(other))
      return [Array.isArray(a) ? Number(key) : key, ...pathOfDifference(part, other)]
  }
  return []
}

/** In a union of a date and text, "03/04/2027" passes as text. Once stored, it would be read back as a date. */
const requireSameWhenStored = Effect.fnUntraced(function* (schema: Schema.Constraint, value: unknown) {
  const stored = yield* encodeJson(schema, value)
  const rewritten = (reader: Schema.Constraint) =>
    Effect.flatMap(decodeJson(reader, stored), (read) => encodeJson(schema, read))
  const [meant, readBack] = [yield* rewritten(strictCodec(schema)), yield* rewritten(schema)]
  if (sortedJson(meant) === sortedJson(readBack)) return
  const issue = new SchemaIssue.InvalidValue({ message: "This could be read as a date or a number that was not meant" })
  return yield* Effect.fail(new Schema.SchemaError(new SchemaIssue.Pointer(pathOfDifference(meant, readBack), issue)))
})

export const decodeEntered = (schema: Schema.Constraint, json: unknown): Effect.Effect<unknown, Schema.SchemaError> => {
  const decoded = Schema.decodeUnknownEffect(strictCodec(schema), { errors: "all", onExcessProperty: "error" })(json)
  return hasLenientDecoder(schema) ? Effect.tap(decoded, (value) => requireSameWhenStored(schema, value)) : decoded
}
