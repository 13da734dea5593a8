/** Whether a schema mentions a Redacted anywhere. */
import { memoize } from "effect/Function"
import * as Option from "effect/Option"
import * as Schema from "effect/Schema"
import type * as SchemaAST from "effect/SchemaAST"

/** Whether this is the schema of a Redacted itself. */
export const isRedacted = (ast: SchemaAST.AST): boolean =>
  ast._tag === "Declaration" &&
  (ast.annotations?.representation as { readonly id?: string } | undefined)?.id === "effect/schema/Redacted"

const jsonForms = memoize((ast: SchemaAST.Declaration): Option.Option<SchemaAST.AST> => {
  const makeLink = ast.annotations?.toCodecJson ?? ast.annotations?.toCodec
  if (typeof makeLink !== "function") return Option.none()
  // Effect gives this the encoded parameters, in which a RedactedFromValue is only its value. These are the originals.
  const link: SchemaAST.Link | undefined = makeLink(ast.typeParameters.map((parameter) => Schema.make(parameter)))
  return Option.fromUndefinedOr(link?.to)
})

/** The schema that a declared type, such as an Option or a Map, is written as in JSON. */
export const jsonFormOf = (ast: SchemaAST.Declaration): SchemaAST.AST | undefined =>
  Option.getOrUndefined(jsonForms(ast))

const partsOf = (ast: SchemaAST.AST): ReadonlyArray<SchemaAST.AST> => {
  if (ast._tag === "Declaration") return [...ast.typeParameters, ...Option.toArray(jsonForms(ast))]
  if (ast._tag === "Arrays") return [...ast.elements, ...ast.rest]
  if (ast._tag === "Objects") return [...ast.propertySignatures, ...ast.indexSignatures].map(({ type }) => type)
  if (ast._tag === "Union") return ast.types
  return ast._tag === "Suspend" ? [ast.thunk()] : []
}

// A suspended schema that builds itself afresh each time has no end. Past this many, assume the worst.
const maxSuspensions = 1_000

const search = (root: SchemaAST.AST): boolean => {
  const reached = new Set([root])
  let suspensions = 0
  for (const ast of reached) {
    if (isRedacted(ast) || (ast._tag === "Suspend" && ++suspensions > maxSuspensions)) return true
    for (const part of partsOf(ast)) reached.add(part)
    for (const link of ast.encoding ?? []) reached.add(link.to)
  }
  return false
}

const verdicts = new WeakMap<SchemaAST.AST, boolean>()

/** Whether a schema, or any form that it is encoded through, may hold a Redacted. Worked out once a schema. */
export const hasSecret = (ast: SchemaAST.AST): boolean => {
  let verdict = verdicts.get(ast)
  if (verdict === undefined) verdicts.set(ast, (verdict = search(ast)))
  return verdict
}

/** Whether a schema may hold a Redacted before its own transformations are applied. */
export const ownShapeHasSecret = (ast: SchemaAST.AST): boolean => isRedacted(ast) || partsOf(ast).some(hasSecret)
