/** Reads the public exports, with their signatures and doc comments, out of the declaration files. */
import type { Node } from "typescript/ast"
import * as is from "typescript/ast/is"
import { type Symbol, SymbolFlags } from "typescript/sync"
import type { Declarations } from "./declarations.ts"
import { descendantsOf, type Export, makeDescribe, type Named, nodesOf } from "./describe.ts"

export interface Namespace {
  readonly name: string
  readonly doc: string
  readonly exports: ReadonlyArray<Export>
  /** The types that its signatures name, and that cannot be imported. */
  readonly supporting: ReadonlyArray<Export>
}

export interface Entry {
  /** What a user imports it by. */
  readonly specifier: string
  readonly doc: string
  readonly namespaces: ReadonlyArray<Namespace>
  /** The exports that are in no namespace. */
  readonly exports: ReadonlyArray<Export>
}

const isModule = (symbol: Symbol) => nodesOf(symbol).some(is.isSourceFile)

const proseOf = (comment: string) =>
  comment
    .slice("/**".length, -"*/".length)
    .replaceAll(/^\s*\* ?/gm, "")
    .trim()

const byName = ([left]: Named, [right]: Named) => left.localeCompare(right, "en")

/** `entries` gives each import specifier its file. */
export const readEntries = (
  declarations: Declarations,
  entries: Readonly<Record<string, string>>
): ReadonlyArray<Entry> => {
  const { checker, fileOf, sourceOf } = declarations
  const describe = makeDescribe(declarations)
  const resolve = (symbol: Symbol) => (symbol.flags & SymbolFlags.Alias ? checker.getAliasedSymbol(symbol) : symbol)

  const exportsOf = (module: Symbol): ReadonlyArray<Named> =>
    checker
      .getExportsOfModule(module)
      .map((symbol): Named => [symbol.name, resolve(symbol)])
      .toSorted(byName)

  const leavesOf = (module: Symbol, prefix = ""): ReadonlyArray<Named> =>
    exportsOf(module).flatMap(([name, symbol]) =>
      isModule(symbol) ? leavesOf(symbol, `${prefix}${name}.`) : [[prefix + name, symbol]]
    )

  const moduleDoc = (module: Symbol) => {
    const [comment] = /^\/\*\*.*?\*\//s.exec(sourceOf(nodesOf(module)[0]!)!.text) ?? []
    return comment ? proseOf(comment) : ""
  }

  const modules = Object.entries(entries).map(([specifier, path]) => ({
    specifier,
    module: checker.getSymbolAtLocation(fileOf(path))!
  }))
  const importable = new Set(modules.flatMap(({ module }) => leavesOf(module)).map(([, symbol]) => symbol.id))

  const typesNamedBy = (symbol: Symbol): ReadonlyArray<Symbol> => {
    const names = nodesOf(symbol)
      .flatMap(descendantsOf)
      .flatMap((node): ReadonlyArray<Node> => {
        if (is.isTypeReferenceNode(node)) return [node.typeName]
        if (is.isImportTypeNode(node) && node.qualifier) return [node.qualifier]
        return is.isExpressionWithTypeArguments(node) ? [node.expression] : []
      })
    return checker
      .getSymbolAtLocation(names)
      .flatMap((named) => (named ? [resolve(named)] : []))
      .filter((type) => type.flags & (SymbolFlags.Interface | SymbolFlags.TypeAlias) && sourceOf(nodesOf(type)[0]!))
  }

  const supporting = (leaves: ReadonlyArray<Named>) => {
    const hidden = leaves.flatMap(([, symbol]) => typesNamedBy(symbol)).filter(({ id }) => !importable.has(id))
    return [...new Map(hidden.map((type): [number, Named] => [type.id, [type.name, type]])).values()].toSorted(byName)
  }

  const namespace = ([name, module]: Named): Namespace => {
    const leaves = leavesOf(module)
    return {
      name,
      doc: moduleDoc(module),
      exports: leaves.map(describe),
      supporting: supporting(leaves)
        .map(describe)
        .filter(({ doc, signature, fields }) => doc || signature || fields.length > 0)
    }
  }

  return modules.map(({ specifier, module }) => {
    const members = exportsOf(module)
    return {
      specifier,
      doc: moduleDoc(module),
      namespaces: members.filter(([, symbol]) => isModule(symbol)).map(namespace),
      exports: members.filter(([, symbol]) => !isModule(symbol)).map(describe)
    }
  })
}

/** The names of the namespaces and exports that have no doc comment. */
export const undocumented = (entries: ReadonlyArray<Entry>): ReadonlyArray<string> =>
  entries
    .flatMap(({ namespaces, exports }) => [
      ...namespaces,
      ...exports,
      ...namespaces.flatMap((space) => space.exports.map(({ name, doc }) => ({ name: `${space.name}.${name}`, doc })))
    ])
    .filter(({ doc }) => doc === "")
    .map(({ name }) => name)
