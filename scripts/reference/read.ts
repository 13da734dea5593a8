/** Reads the public exports, with their signatures and doc comments, out of the declaration files. */
import type { Node } from "typescript/ast"
import * as is from "typescript/ast/is"
import { type Symbol, SymbolFlags } from "typescript/sync"
import type { Declarations } from "./declarations.ts"

export interface Export {
  readonly name: string
  readonly doc: string
  readonly signature: string
}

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

type Named = readonly [name: string, symbol: Symbol]

const nodesOf = (symbol: Symbol): ReadonlyArray<Node> => symbol.declarations.map((handle) => handle.resolve()!)

const isModule = (symbol: Symbol) => nodesOf(symbol).some(is.isSourceFile)

const proseOf = (comment: string) =>
  comment
    .slice("/**".length, -"*/".length)
    .replaceAll(/^\s*\* ?/gm, "")
    .trim()

const descendantsOf = (node: Node): ReadonlyArray<Node> => [node, ...[...node.childrenIter()].flatMap(descendantsOf)]

const byName = ([left]: Named, [right]: Named) => left.localeCompare(right, "en")

/** `entries` gives each import specifier its file. */
export const readEntries = (
  { checker, fileOf, sourceOf }: Declarations,
  entries: Readonly<Record<string, string>>
): ReadonlyArray<Entry> => {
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

  const textOf = (node: Node) => {
    if (is.isVariableDeclaration(node)) return `declare const ${node.getText()}`
    const text = node.getText().replace(/^(export )?(declare )?/, "")
    if (!is.isClassDeclaration(node)) return text
    // The compiler replaces a computed base class with a name. As it was written, it shows the tag and the fields.
    const written = sourceOf(node)?.statements.find(
      (statement) => is.isClassDeclaration(statement) && statement.name?.text === node.name?.text
    )
    const base = written && is.isClassDeclaration(written) ? written.heritageClauses?.[0]?.getText() : undefined
    return base ? text.replace(node.heritageClauses![0]!.getText(), () => base) : text
  }

  const describe = ([name, symbol]: Named): Export => ({
    name,
    doc: checker.getDocumentationCommentOfSymbol(symbol).trim(),
    signature: nodesOf(symbol)
      .map((node) => textOf(node).replace(symbol.name, name.split(".").at(-1)!))
      .join("\n")
      .replaceAll(/import\("effect\/(\w+)"(?:, \{.*?\}\s*\})?\)/g, "$1")
      .replaceAll(/import\(".*?"\)\./g, "")
  })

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
    return { name, doc: moduleDoc(module), exports: leaves.map(describe), supporting: supporting(leaves).map(describe) }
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
