/** The vocabulary of a flow's body. A Node describes work; making one runs nothing. */
import { dual } from "effect/Function"
import type { Pipeable } from "effect/Pipeable"
import type * as Schema from "effect/Schema"
import type { Covariant } from "effect/Types"
import { type Ast, type Builder, NodeTypeId } from "./ast.ts"
import { GraphBuildError } from "./GraphBuildError.ts"
import { makeNode } from "./makeNode.ts"
import type { Planned } from "./Planned.ts"
import type { Fail, Succeed } from "./projection.ts"

export type { Ast, Fail, Succeed }
export { capture } from "./callback.ts"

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

/** Nodes by name. */
export type Members = Readonly<Record<string, Any>>

type Join<A, M extends Members> = Node<A, Error<M[keyof M]>, Services<M[keyof M]>>

type Then<N, E, R> = Node<Success<N>, E | Error<N>, R | Services<N>>

/** Whether a value is a node. */
export const isNode = (value: unknown): value is Any =>
  typeof value === "object" && value !== null && NodeTypeId in value

const astOf = (self: unknown, combinator: string): Ast => {
  if (isNode(self)) return self.ast
  const message = `Node.${combinator} must follow a node, such as an action's call or Node.succeed(value).`
  throw new GraphBuildError({ code: "invalid_continuation", node: combinator, path: [], message })
}

/** Succeeds with the JSON projection of a value. Placeholders inside it are filled in. */
export const succeed = <A>(value: A): Node<Succeed<A>> => makeNode({ _tag: "Succeed", value })

/** Fails with the JSON projection of an error. Placeholders inside it are filled in. */
export const fail = <const E>(error: E): Node<never, Fail<E>> => makeNode({ _tag: "Fail", error })

// Anything but a record of nodes is left as it is, for the build to refuse.
const copy = (members: Members): Members =>
  typeof members === "object" && members !== null && !isNode(members) ? { ...members } : members

/** Runs every member at once and succeeds with their values by name. The first failure fails it. */
export const all = <M extends Members>(members: M): Join<{ readonly [K in keyof M]: Success<M[K]> }, M> =>
  makeNode({ _tag: "All", members: copy(members) })

/** Settles as the first member to settle does, with its value or its failure. The rest are interrupted. */
export const race = <M extends Members>(members: M): Join<Success<M[keyof M]>, M> =>
  makeNode({ _tag: "Race", mode: "race", count: 1, members: copy(members) })

/** Succeeds with the value of the first member to succeed. If none does, it fails with the last failure. */
export const any = <M extends Members>(members: M): Join<Success<M[keyof M]>, M> =>
  makeNode({ _tag: "Race", mode: "any", count: 1, members: copy(members) })

/** Succeeds with the first `count` successes by name, and fails once that many are out of reach. */
export const quorum = <M extends Members>(
  count: number,
  members: M
): Join<{ readonly [K in keyof M]?: Success<M[K]> }, M> =>
  makeNode({ _tag: "Race", mode: "quorum", count, members: copy(members) })

/** Computes on a node's real value. `f` runs again at every drive, so it must be pure; a throw is a defect. */
export const map: {
  <A, B>(f: (value: A) => B): <E, R>(self: Node<A, E, R>) => Node<B, E, R>
  <A, E, R, B>(self: Node<A, E, R>, f: (value: A) => B): Node<B, E, R>
} = dual(2, (self: Any, f: Builder) => makeNode({ _tag: "Map", source: astOf(self, "map"), f }))

/** Starts no part of `next` until the node has succeeded. To use its result, see `bindPlanned`. */
export const andThen: {
  <N extends Any>(next: N): <A, E, R>(self: Node<A, E, R>) => Then<N, E, R>
  <A, E, R, N extends Any>(self: Node<A, E, R>, next: N): Then<N, E, R>
} = dual(2, (self: Any, next: Any) =>
  makeNode({ _tag: "AndThen", mode: "barrier", first: astOf(self, "andThen"), next })
)

/**
 * Builds what follows from a placeholder for the node's result. What follows waits for the node, whether or not it
 * reads that. Only the sealed members of an `all` that do not read it start at once, and not even those if the node
 * holds a question or a child.
 */
export const bindPlanned: {
  <A, N extends Any>(build: (result: Planned<A>) => N): <E, R>(self: Node<A, E, R>) => Then<N, E, R>
  <A, E, R, N extends Any>(self: Node<A, E, R>, build: (result: Planned<A>) => N): Then<N, E, R>
} = dual(2, (self: Any, build: Builder) =>
  makeNode({ _tag: "AndThen", mode: "bind", first: astOf(self, "bindPlanned"), build })
)

/** A decision: `if` sees the real value, and each arm is built from a placeholder for it. */
export interface BranchOptions<A, OnTrue, OnFalse> {
  readonly if: (value: A) => boolean
  readonly then: (value: Planned<A>) => OnTrue
  readonly else: (value: Planned<A>) => OnFalse
}

/** Takes one of two arms, by the node's real value. Both are in the plan, and the other is skipped. */
export const branch: {
  <A, T extends Any, F extends Any>(options: BranchOptions<A, T, F>): <E, R>(self: Node<A, E, R>) => Then<T | F, E, R>
  <A, E, R, T extends Any, F extends Any>(self: Node<A, E, R>, options: BranchOptions<A, T, F>): Then<T | F, E, R>
} = dual(2, (self: Any, options: BranchOptions<unknown, Any, Any>) =>
  makeNode({
    _tag: "Branch",
    subject: astOf(self, "branch"),
    predicate: options.if,
    onTrue: options.then,
    onFalse: options.else
  })
)

interface CatchAll<E, N> {
  readonly error?: undefined
  readonly onFailure: (error: Planned<E>) => N
}

interface CatchSome<S extends Schema.Top, N> {
  readonly error: S
  readonly onFailure: (error: Planned<S["Type"]>) => N
}

type Recovered<A, E, R, N> = Node<A | Success<N>, E | Error<N>, R | Services<N>>

/** Recovers from typed failures: all of them, or those that match the `error` schema. Defects pass through. */
const catch_: {
  <S extends Schema.Top, N extends Any>(
    options: CatchSome<S, N>
  ): <A, E, R>(self: Node<A, E, R>) => Recovered<A, Exclude<E, S["Type"]>, R, N>
  <E, N extends Any>(options: CatchAll<E, N>): <A, R>(self: Node<A, E, R>) => Recovered<A, never, R, N>
  <A, E, R, S extends Schema.Top, N extends Any>(
    self: Node<A, E, R>,
    options: CatchSome<S, N>
  ): Recovered<A, Exclude<E, S["Type"]>, R, N>
  <A, E, R, N extends Any>(self: Node<A, E, R>, options: CatchAll<E, N>): Recovered<A, never, R, N>
} = dual(2, (self: Any, options: { readonly onFailure: Builder; readonly error?: Schema.Top | undefined }) =>
  makeNode({ _tag: "Catch", source: astOf(self, "catch"), onFailure: options.onFailure, error: options.error })
)
export { catch_ as catch }

/** Orders ready work, higher first. Everything inside inherits it, the innermost wins, and no key depends on it. */
export const priority: {
  (level: number): <A, E, R>(self: Node<A, E, R>) => Node<A, E, R>
  <A, E, R>(self: Node<A, E, R>, level: number): Node<A, E, R>
} = dual(2, (self: Any, level: number) => {
  const ast = astOf(self, "priority")
  // A bad level is kept even where an inner one would win, so that the build refuses it.
  return makeNode({ ...ast, priority: Number.isSafeInteger(level) ? (ast.priority ?? level) : Number.NaN })
})
