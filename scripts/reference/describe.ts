/** Says what kind of thing an export is, and gives its signature or, where that would be long, its fields. */
import type { Node } from "typescript/ast"
import * as is from "typescript/ast/is"
import { type Symbol, SymbolFlags, type Type, TypeFormatFlags } from "typescript/sync"
import type { Declarations } from "./declarations.ts"
import { callsOf, oneLine } from "./signatures.ts"

export type Kind = "function" | "layer" | "error" | "value" | "type"

export interface Field {
  readonly name: string
  /** Its name, with its type if that is short. */
  readonly label: string
  readonly doc: string
}

export interface Export {
  readonly name: string
  readonly kind: Kind
  readonly doc: string
  /** Empty for a declaration that is too long to read. */
  readonly signature: string
  readonly fields: ReadonlyArray<Field>
}

export type Named = readonly [name: string, symbol: Symbol]

/** In characters. A longer declaration is only named, and a longer field loses its type. */
const longestDeclaration = 220
const longestField = 100

export const nodesOf = (symbol: Symbol): ReadonlyArray<Node> => symbol.declarations.map((handle) => handle.resolve()!)

const isType = (node: Node) => is.isInterfaceDeclaration(node) || is.isTypeAliasDeclaration(node)

/** A union of strings is a list of choices, and is kept at any length. */
const isReadable = (text: string) => /= "\w+"( \| "\w+")*$/.test(text) || text.length <= longestDeclaration

const showInFull = TypeFormatFlags.NoTruncation | TypeFormatFlags.UseAliasDefinedOutsideCurrentScope

const nameOf = (field: Symbol) => field.name + (field.flags & SymbolFlags.Optional ? "?" : "")

export const descendantsOf = (node: Node): ReadonlyArray<Node> => [
  node,
  ...[...node.childrenIter()].flatMap(descendantsOf)
]

export const makeDescribe = ({ checker, sourceOf }: Declarations) => {
  const docOf = (symbol: Symbol) => checker.getDocumentationCommentOfSymbol(symbol).trim()
  const show = (type: Type) => oneLine(checker.typeToString(type, undefined, showInFull))
  const propertyOf = (type: Type, name: string) => checker.getPropertiesOfType(type).find((each) => each.name === name)
  const typeAt = (type: Type, ...path: ReadonlyArray<string>) =>
    path.reduce((outer, name) => checker.getTypeOfSymbol(propertyOf(outer, name)!)!, type)

  const labelOf = (field: Symbol) => {
    const name = nameOf(field)
    const node = nodesOf(field)[0]
    const [call] = node ? callsOf(node) : []
    if (call) return name + (name.length + call.full.length <= longestField ? call.full : call.brief)

    // A schema's field is declared as a schema, and its reader wants the type of the value.
    const written = node && is.isPropertySignatureDeclaration(node) && node.type ? oneLine(node.type.getText()) : ""
    const type =
      written === "" || node?.parent.parent.getText().startsWith("Schema.") || field.name === "_tag"
        ? show(checker.getTypeOfSymbol(field)!)
        : written
    const label = `${name}: ${name.endsWith("?") ? type.replace(/ \| undefined$/, "") : type}`
    return label.length <= longestField ? label : name
  }

  const describeField = (field: Symbol): Field => ({ name: nameOf(field), label: labelOf(field), doc: docOf(field) })

  /** A signature is shown without its comments, so the options that have one are listed below it. */
  const documentedOptionsOf = (nodes: ReadonlyArray<Node>) =>
    checker
      .getSymbolAtLocation(
        nodes
          .flatMap(descendantsOf)
          .filter(is.isPropertySignatureDeclaration)
          .map(({ name }) => name)
      )
      .flatMap((field) => (field && docOf(field) ? [describeField(field)] : []))

  /** Inherited fields count, unless they are another package's, such as the methods of every Effect. */
  const fieldsOf = (type: Type): ReadonlyArray<Field> =>
    checker
      .getPropertiesOfType(type)
      .filter((field) => field.name === "_tag" || (/^[a-z]\w*$/i.test(field.name) && nodesOf(field).some(sourceOf)))
      .map(describeField)

  const functionOf = (name: string, symbol: Symbol) => {
    const nodes = nodesOf(symbol).filter((node) => !isType(node))
    // A constant may have its overloads in an interface.
    const named = nodes.flatMap((node) =>
      is.isVariableDeclaration(node) && node.type && is.isTypeReferenceNode(node.type)
        ? checker.getSymbolAtLocation([node.type.typeName]).flatMap((type) => (type ? nodesOf(type) : []))
        : []
    )
    return [...nodes, ...named.filter(sourceOf)].flatMap(callsOf).map(({ full }) => `function ${name}${full}`)
  }

  const shapeOf = (name: string, symbol: Symbol): Pick<Export, "kind" | "signature" | "fields"> => {
    const nodes = nodesOf(symbol)
    const textOf = (node: Node) => oneLine(node.getText()).replace(symbol.name, name)
    const ifShort = (text: string) => (isReadable(text) ? text : "")

    const calls = functionOf(name, symbol)
    if (calls.length > 0) {
      const aliases = nodes.filter(isType).map(textOf).filter(ifShort)
      const kind = name.startsWith("layer") ? "layer" : "function"
      return { kind, signature: [...calls, ...aliases].join("\n"), fields: documentedOptionsOf(nodes) }
    }

    if (nodes.some(is.isClassDeclaration)) {
      const instance = checker.getDeclaredTypeOfSymbol(symbol)
      if (propertyOf(instance, "stack")) return { kind: "error", signature: "", fields: fieldsOf(instance) }
      const service = propertyOf(instance, "Service")
      return { kind: "value", signature: "", fields: fieldsOf(service ? typeAt(instance, "Service") : instance) }
    }

    const declaration = nodes.find(isType)
    if (declaration) {
      const type = checker.getDeclaredTypeOfSymbol(symbol)
      const ofSchema = /= typeof [\w.]+\.Type$/.test(textOf(declaration))
      const text = ofSchema ? `type ${name} = ${show(type)}` : textOf(declaration)
      const fields = fieldsOf(type)
      const isRecord = is.isInterfaceDeclaration(declaration) || /^[^|]*= \{[^|]*(\|(?! \{)[^|]*)*$/.test(text)
      const listed = fields.length > 0 && (isRecord || ifShort(text) === "")
      const kind = nodes.every(isType) ? "type" : "value"
      return listed ? { kind, signature: "", fields } : { kind, signature: ifShort(text), fields: [] }
    }

    const type = checker.getTypeOfSymbol(symbol)!
    if (propertyOf(type, "toLayer")) {
      const [success, error] = ["successSchema", "errorSchema"].map((schema) => show(typeAt(type, schema, "Type")))
      const signature = `declare const ${name}: { call(payload): Node<${success}, ${error}> }`
      return { kind: "function", signature, fields: fieldsOf(typeAt(type, "payloadSchema", "Type")) }
    }
    return {
      kind: name.startsWith("layer") ? "layer" : "value",
      signature: ifShort(`declare const ${textOf(nodes[0]!)}`),
      fields: []
    }
  }

  return ([name, symbol]: Named): Export => ({ name, doc: docOf(symbol), ...shapeOf(name.split(".").at(-1)!, symbol) })
}
