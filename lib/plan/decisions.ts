/** `Node.when` and `Node.compute`: deciding and computing on planned values. Both are made of the other kinds of node. */
import type { Ast, Builder } from "./ast.ts"
import { capture } from "./callback.ts"
import { isNode, makeNode } from "./makeNode.ts"
import type { Any, Error, Node, Services, Success } from "./model.ts"
import * as Planned from "./Planned.ts"
import type { KeepStrings, Succeed } from "./projection.ts"
import { kindOf } from "./values.ts"

/** Names a decision in the graph. It enters no key, so changing it holds no run. */
export interface Labelled {
  readonly label?: string | undefined
}

/** A node, or else one that succeeds with this value. */
export const astFor = (value: unknown): Ast => (isNode(value) ? value : makeNode({ _tag: "Succeed", value })).ast

const notABoolean = (value: unknown) =>
  new TypeError(
    `Node.when needs true or false, but its condition is ${value == null ? value : `of the type ${kindOf(value)}`}. ` +
      "Pick a boolean field, or compare with Node.compute(value, (real) => real === ...)."
  )

const isTrue = capture({}, (value: unknown): boolean => {
  if (typeof value !== "boolean") throw notABoolean(value)
  return value
})

/** Whether a node is a `Node.when`. Its subject is the condition itself, and its arms are given nothing. */
export const isWhen = (ast: Ast): boolean => ast._tag === "Branch" && ast.isWhen === true

const nothing = () => makeNode({ _tag: "Succeed", value: undefined })

type Decided<N, Otherwise, E, R> = Node<Success<N> | Otherwise, E | Error<N>, R | Services<N>>

type Condition<E, R> = boolean | Planned.Of<boolean> | Node<boolean, E, R>

/**
 * Runs `then` if the condition is true, and otherwise `otherwise`, or nothing. The condition is a planned boolean, a
 * plain one, or a node that gives one. Any other value is a defect, and is never taken as true.
 */
export function when<T extends Any, F extends Any, E = never, R = never>(
  condition: Condition<E, R>,
  then: () => T,
  otherwise: () => F,
  options?: Labelled
): Decided<T | F, never, NoInfer<E>, NoInfer<R>>
export function when<T extends Any, E = never, R = never>(
  condition: Condition<E, R>,
  then: () => T,
  options?: Labelled
): Decided<T, undefined, NoInfer<E>, NoInfer<R>>
export function when(condition: unknown, then: Builder, third?: Builder | Labelled, fourth?: Labelled): Any {
  if (typeof condition !== "boolean" && !Planned.isPlanned(condition) && !isNode(condition))
    throw notABoolean(condition)
  const hasOtherwise = typeof third === "function" || isNode(third)
  return makeNode({
    _tag: "Branch",
    subject: astFor(condition),
    predicate: isTrue,
    isWhen: true,
    onTrue: then,
    onFalse: hasOtherwise ? (third as Builder) : nothing,
    label: (fourth ?? (hasOtherwise ? undefined : third))?.label
  })
}

/**
 * Computes on earlier results: `Node.compute({ a, b }, ({ a, b }) => a + b)`. `f` is given the real values of the
 * placeholders in `inputs`. It runs again at every drive, so it must be pure; a throw is a defect.
 */
export const compute = <A, B>(inputs: A, f: (inputs: Succeed<A>) => B | KeepStrings): Node<B> =>
  makeNode({ _tag: "Map", source: makeNode({ _tag: "Succeed", value: inputs }).ast, f })
