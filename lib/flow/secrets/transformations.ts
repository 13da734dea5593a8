/** The few transformations whose effect on a secret's place can be known. */
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Option from "effect/Option"
import * as SchemaAST from "effect/SchemaAST"
import * as SchemaGetter from "effect/SchemaGetter"
import { isPlainObject } from "../../plan/values.ts"
import { hasSecret, isRedacted } from "./detect.ts"

const alternativesOf = (ast: SchemaAST.AST): ReadonlyArray<SchemaAST.AST> =>
  ast._tag === "Union" && ast.encoding === undefined ? [ast, ...ast.types.flatMap(alternativesOf)] : [ast]

/** Whether a container is encoded as the very schema that it contains, as a class is, or an Option from a nullable. */
export const carriesSecretsOver = (ast: SchemaAST.AST, link: SchemaAST.Link): boolean => {
  if (ast._tag !== "Declaration" || isRedacted(ast)) return false
  const targets = alternativesOf(link.to).map((target) => SchemaAST.toType(target))
  const secrets = ast.typeParameters.filter(hasSecret)
  return secrets.length > 0 && secrets.every((parameter) => targets.includes(SchemaAST.toType(parameter)))
}

// A rename keeps its table in a closure, so the way to read it is to encode a marker in each field.
const probe = (ast: SchemaAST.Objects, { to, transformation }: SchemaAST.Link) => {
  if (to._tag !== "Objects" || to.encoding || transformation._tag !== "Transformation") return undefined
  const fields = ast.propertySignatures
  const encodedFields = new Set(fields.map(({ type }) => SchemaAST.toEncoded(type)))
  const hasSameFields =
    ast.indexSignatures.length === 0 &&
    to.propertySignatures.length === fields.length &&
    to.propertySignatures.every(({ type }) => encodedFields.has(type))
  if (!hasSameFields) return undefined
  const markers = new Map<unknown, PropertyKey>(fields.map(({ name }) => [Symbol(), name]))
  const input = Option.some(Object.fromEntries(Array.from(markers, ([marker, name]) => [name, marker])))
  const encode = Effect.suspend(() => SchemaGetter.run(transformation.encode, input, {}))
  const exit = Effect.runSyncExit(encode as Effect.Effect<Option.Option<unknown>, unknown>)
  const output = Exit.isSuccess(exit) ? Option.getOrUndefined(exit.value) : undefined
  if (!isPlainObject(output)) return undefined
  const renames = new Map<PropertyKey, string>()
  for (const [key, marker] of Object.entries(output)) {
    const name = markers.get(marker)
    if (name === undefined || renames.has(name)) return undefined
    renames.set(name, key)
  }
  return renames.size === fields.length ? renames : undefined
}

const probed = new WeakMap<SchemaAST.Link, ReadonlyMap<PropertyKey, string> | undefined>()

/** The encoded key of each field, if all that a transformation does is rename them. */
export const renamesOf = (
  ast: SchemaAST.Objects,
  link: SchemaAST.Link
): ReadonlyMap<PropertyKey, string> | undefined => {
  if (!probed.has(link)) probed.set(link, probe(ast, link))
  return probed.get(link)
}
