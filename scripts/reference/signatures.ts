/** Shortens declarations to what a caller needs to read. An editor shows the rest. */
import type { Node } from "typescript/ast"
import * as is from "typescript/ast/is"

/** A longer list of type parameters hides the arguments, and callers leave it to inference anyway. */
const longestTypeParameters = 40

const withoutImports = (text: string) =>
  text.replaceAll(/import\("effect\/(\w+)"(?:, \{.*?\}\s*\})?\)/g, "$1").replaceAll(/import\(".*?"\)\./g, "")

/** A declaration's text on one line, without comments or `readonly` on its fields. */
export const oneLine = (text: string) =>
  withoutImports(text)
    .replaceAll(/\/\*\*.*?\*\//gs, "")
    .replaceAll(/\s+/g, " ")
    .replaceAll(/readonly (?=\w+\??:)/g, "")
    .replaceAll(/(\?: [^;?(]*?) \| undefined(?=;)/g, "$1")
    .replaceAll(/NoInfer<(\w+)>/g, "$1")
    .replaceAll("; }", " }")
    .replace(/^(export )?(declare )?/, "")
    .replace(/;$/, "")

/** The ways to call what `node` declares: none, unless it is a function. */
export const callsOf = (node: Node): ReadonlyArray<Call> => {
  if (is.isVariableDeclaration(node) || is.isPropertySignatureDeclaration(node))
    return node.type ? callsOf(node.type) : []
  if (is.isTypeLiteralNode(node) || is.isInterfaceDeclaration(node)) {
    return node.members.filter(is.isCallSignatureDeclaration).flatMap(callsOf)
  }
  const callable =
    is.isFunctionDeclaration(node) ||
    is.isFunctionTypeNode(node) ||
    is.isCallSignatureDeclaration(node) ||
    is.isMethodSignatureDeclaration(node)
  if (!callable) return []

  const generics = node.typeParameters?.map((parameter) => oneLine(parameter.getText())).join(", ") ?? ""
  const parameters = node.parameters.filter(({ name }) => name.getText() !== "this")
  const names = parameters.map(({ name, questionToken }) => oneLine(name.getText()) + (questionToken ? "?" : ""))
  const typed = parameters.map((parameter) => oneLine(parameter.getText()))
  const shown = generics !== "" && generics.length <= longestTypeParameters ? `<${generics}>` : ""
  return [{ full: `${shown}(${typed.join(", ")}): ${oneLine(node.type!.getText())}`, brief: `(${names.join(", ")})` }]
}

/** What follows a function's name, with its types and without. */
interface Call {
  readonly full: string
  readonly brief: string
}
