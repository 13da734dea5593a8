/** Parses the source of a function. */
import { type AnyNode, type Function as FunctionNode, type Options, parseExpressionAt } from "acorn"

export interface Parsed {
  /** The text that the positions in `node` count in. */
  readonly text: string
  readonly node: FunctionNode
}

/** A Map that forgets its oldest entry when it is full, since a process that reloads meets new source without end. */
export class SourceCache<A> extends Map<string, A> {
  override set(key: string, value: A): this {
    if (this.size >= 5_000) this.delete(this.keys().next().value!)
    return super.set(key, value)
  }
}

// The function is cut out of its module and its class, so what belongs to those must be let through.
const options: Options = {
  ecmaVersion: "latest",
  allowImportExportEverywhere: true,
  allowSuperOutsideMethod: true,
  checkPrivateFields: false
}

export const sourceOf = (callback: unknown): string => Function.prototype.toString.call(callback)

export const isFunctionNode = (node: AnyNode): node is AnyNode & FunctionNode =>
  node.type === "ArrowFunctionExpression" || node.type === "FunctionExpression" || node.type === "FunctionDeclaration"

export const childrenOf = (node: AnyNode): ReadonlyArray<AnyNode> =>
  Object.values(node)
    .flat()
    .filter((child: Partial<AnyNode> | null | undefined): child is AnyNode => typeof child?.type === "string")

const parseAs = (text: string): Parsed | undefined => {
  try {
    const whole = parseExpressionAt(text, 0, options)
    const node = whole.type === "ObjectExpression" ? childrenOf(whole.properties[0]!).find(isFunctionNode) : whole
    return node && isFunctionNode(node) ? { text, node } : undefined
  } catch {
    return undefined
  }
}

const parsed = new SourceCache<Parsed | undefined>()

/** A function, an arrow or a method. A class, and a native or bound function, give `undefined`. */
export const parseFunction = (callback: unknown): Parsed | undefined => {
  const source = sourceOf(callback)
  if (!parsed.has(source)) parsed.set(source, parseAs(`(${source})`) ?? parseAs(`({${source.replace(/^#/, "_")}})`))
  return parsed.get(source)
}
