/** The one constructor of Nodes. */
import * as Pipeable from "effect/Pipeable"
import { type Ast, NodeTypeId } from "./ast.ts"
import { captureInput } from "./captureInput.ts"
import { GraphBuildError } from "./GraphBuildError.ts"
import type { Any, Node } from "./model.ts"

const prototype = { ...Pipeable.Prototype, [NodeTypeId]: {} }

// Captured at once, so that a body which goes on to change an object does not change the calls it has already made.
const withInput = (ast: Ast): Ast => {
  if (ast.captured !== undefined) return ast
  try {
    const captured = captureInput(ast, "")
    return captured === undefined ? ast : { ...ast, captured }
  } catch (error) {
    // The build meets the same refusal, and knows the address to name in it.
    if (error instanceof GraphBuildError) return ast
    throw error
  }
}

let made = 0

/** How many nodes have been made so far. The build uses it to notice one that a builder made and then dropped. */
export const nodesMade = (): number => made

/** Wraps an AST as a Node of the types that the caller vouches for. */
export const makeNode = <A, E = never, R = never>(ast: Ast): Node<A, E, R> => {
  const node = Object.create(prototype)
  node.ast = withInput(ast)
  made++
  return node
}

/** Whether a value is a node. */
export const isNode = (value: unknown): value is Any =>
  typeof value === "object" && value !== null && NodeTypeId in value
