/** The type of a Node. */
import type { Pipeable } from "effect/Pipeable"
import type { Covariant } from "effect/Types"
import type { Ast, NodeTypeId } from "./ast.ts"

/** A piece of a plan that succeeds with `A`, may fail with `E`, and needs the action implementations `R`. */
export interface Node<out A, out E = never, out R = never> extends Pipeable {
  readonly [NodeTypeId]: { readonly _A: Covariant<A>; readonly _E: Covariant<E>; readonly _R: Covariant<R> }
  readonly ast: Ast
}

/** Any node at all. */
export type Any = Node<unknown, unknown, unknown>

/** What a node succeeds with. */
export type Success<N> = N extends Node<infer A, unknown, unknown> ? A : never

/** What a node may fail with. */
export type Error<N> = N extends Node<unknown, infer E, unknown> ? E : never

/** The action implementations that a node needs. */
export type Services<N> = N extends Node<unknown, unknown, infer R> ? R : never
