/** Finds the secrets in an encoded value, where nothing marks them any more, by walking its schema beside it. */
import type * as Schema from "effect/Schema"
import * as SchemaAST from "effect/SchemaAST"
import { isPlainObject } from "../plan/values.ts"
import { hasSecret, isRedacted, jsonFormOf, ownShapeHasSecret } from "./secrets/detect.ts"
import { carriesSecretsOver, renamesOf } from "./secrets/transformations.ts"

type Path = ReadonlyArray<string | number>

// A member of a union whose tag is not the value's is not the member that encoded it.
const contradicts = (type: SchemaAST.AST, json: unknown): boolean =>
  SchemaAST.isLiteral(type) &&
  typeof type.literal === "string" &&
  type.encoding === undefined &&
  typeof json === "string" &&
  json !== type.literal

const isEmpty = (ast: SchemaAST.AST): boolean => (ast._tag === "Null" || ast._tag === "Undefined") && !ast.encoding

class Search {
  readonly found = new Map<string, Path>()
  /** Whether some path covers more than a Redacted. */
  isInDoubt = false
  private readonly entered = new Map<SchemaAST.AST, Set<string>>()

  /** `outer` holds the transformations that are applied after the schema's own. */
  visit(ast: SchemaAST.AST, json: unknown, path: Path, outer: ReadonlyArray<SchemaAST.Link> = []): void {
    if (json === undefined || (outer.length === 0 && !hasSecret(ast))) return
    const [link, ...rest] = [...(ast.encoding ?? []), ...outer]
    if (link === undefined) return this.shape(ast, json, path)
    if (!ownShapeHasSecret(ast) || carriesSecretsOver(ast, link)) return this.visit(link.to, json, path, rest)
    const renames = ast._tag === "Objects" && rest.length === 0 ? renamesOf(ast, link) : undefined
    if (ast._tag === "Objects" && renames !== undefined) return this.fields(ast, json, path, renames)
    // Any other transformation may have put the secret anywhere beneath this point.
    this.mask(ast, path)
  }

  private mask(ast: SchemaAST.AST, path: Path): void {
    this.isInDoubt ||= !isRedacted(ast)
    this.found.set(JSON.stringify(path), path)
  }

  private shape(ast: SchemaAST.AST, json: unknown, path: Path): void {
    if (ast._tag === "Objects") this.fields(ast, json, path)
    else if (ast._tag === "Arrays") this.items(ast, json, path)
    else if (ast._tag === "Suspend") this.suspended(ast, json, path)
    else if (ast._tag === "Union") {
      if (json !== null || !ast.types.some(isEmpty)) for (const member of ast.types) this.visit(member, json, path)
    } else if (ast._tag === "Declaration") {
      const form = isRedacted(ast) ? undefined : jsonFormOf(ast)
      if (form !== undefined && hasSecret(form)) this.visit(form, json, path)
      else this.mask(ast, path)
    }
  }

  // Without this, a recursive union whose members overlap would double the work at every level.
  private suspended(ast: SchemaAST.Suspend, json: unknown, path: Path): void {
    const places = this.entered.get(ast) ?? new Set()
    const place = JSON.stringify(path)
    if (places.has(place)) return
    this.entered.set(ast, places.add(place))
    this.visit(ast.thunk(), json, path)
  }

  private fields(ast: SchemaAST.Objects, json: unknown, path: Path, renames?: ReadonlyMap<PropertyKey, string>): void {
    if (!isPlainObject(json)) return
    const present = ast.propertySignatures
      .map(({ name, type }) => ({ key: renames?.get(name) ?? String(name), type }))
      .filter(({ key }) => Object.hasOwn(json, key))
    if (present.some(({ key, type }) => contradicts(type, json[key]))) return
    for (const { key, type } of present) this.visit(type, json[key], [...path, key])
    for (const { type } of ast.indexSignatures) {
      for (const [key, member] of Object.entries(json)) this.visit(type, member, [...path, key])
    }
  }

  private items({ elements, rest: [repeated, ...last] }: SchemaAST.Arrays, json: unknown, path: Path): void {
    if (!Array.isArray(json)) return
    for (const [index, item] of json.entries()) {
      const type = elements[index] ?? last[index - (json.length - last.length)] ?? repeated
      if (type !== undefined) this.visit(type, item, [...path, index])
    }
  }
}

/**
 * The paths that hold a Redacted in `json`, a value encoded by `Schema.toCodecJson(schema)`. No path is inside
 * another. Where the schema leaves the place in doubt, the path covers every place that it could be.
 */
export const secretPaths = (schema: Schema.Top, json: unknown): ReadonlyArray<Path> => {
  if (!hasSecret(schema.ast)) return []
  const search = new Search()
  search.visit(schema.ast, json, [])
  const isCovered = (path: Path) => path.some((_, length) => search.found.has(JSON.stringify(path.slice(0, length))))
  return [...search.found.values()].filter((path) => !isCovered(path))
}

/** Whether each of those paths holds a Redacted and nothing else. */
export const secretsStandAlone = (schema: Schema.Top, json: unknown): boolean => {
  const search = new Search()
  search.visit(schema.ast, json, [])
  return !search.isInDoubt
}
