/** The vocabulary of a flow's body. A Node describes work; making one runs nothing. */
import { dual } from "effect/Function"
import type * as Schema from "effect/Schema"
import { type Ast, type Builder, isUnfinished, unfinishedChain } from "./ast.ts"
import type { Caught } from "./Caught.ts"
import { astFor, type Labelled } from "./decisions.ts"
import { GraphBuildError } from "./GraphBuildError.ts"
import { isNode, makeNode } from "./makeNode.ts"
import type { Any, Error, Node, Services, Success } from "./model.ts"
import { isPlanned, type Of, type Planned } from "./Planned.ts"
import type { Fail, KeepStrings, Succeed } from "./projection.ts"

export type { Any, Ast, Error, Fail, Labelled, Node, Services, Succeed, Success }
export { capture } from "./callback.ts"
export { compute, when } from "./decisions.ts"
export { type Collected, forEach, type ForEachOptions, type ItemCrashed } from "./forEach.ts"
export { isNode }
export { type Steps, steps } from "./steps.ts"
export { text, type TextPart } from "./text.ts"

/** Nodes by name. */
export type Members = Readonly<Record<string, Any>>

type Join<A, M extends Members> = Node<A, Error<M[keyof M]>, Services<M[keyof M]>>

type Then<N, E, R> = Node<Success<N>, E | Error<N>, R | Services<N>>

const astOf = (self: unknown, combinator: string): Ast => {
  if (isNode(self)) return self.ast
  const advice = isPlanned(self) ? " To compute on an earlier result, use Node.compute." : ""
  const message = isUnfinished(self)
    ? `Node.${combinator} was given ${unfinishedChain}`
    : `Node.${combinator} must follow a node, such as an action's call or Node.succeed(value).${advice}`
  throw new GraphBuildError({ code: "invalid_continuation", node: combinator, path: [], message })
}

/** Succeeds with the JSON projection of a value. Placeholders inside it are filled in. */
export const succeed = <A>(value: A | KeepStrings): Node<Succeed<A>> => makeNode({ _tag: "Succeed", value })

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

/** What is left of `A` once `if` has said that a value is not a `B`. */
type Rest<A, B> = [A] extends [B] ? A : Exclude<A, B>

/** A decision: `if` sees the real value, and each arm is built from a placeholder for it. */
export interface BranchOptions<A, OnTrue, OnFalse, B extends A = A> extends Labelled {
  readonly if: ((value: A) => value is B) | ((value: A) => boolean)
  // Indexing keeps `B` from being inferred from the arm. `NoInfer` would stay in the type of the placeholder.
  readonly then: (value: Planned<[B][B extends unknown ? 0 : never]>) => OnTrue
  readonly else: (value: Planned<Rest<A, B>>) => OnFalse
}

/**
 * Takes one of two arms, by the real value of a node or of a placeholder. Both are in the plan, and the other is
 * skipped. An `if` such as `(reply) => reply.kind === "done"` narrows the union that each arm is given.
 */
export const branch: {
  <A, T extends Any, F extends Any, B extends A = A>(
    options: BranchOptions<A, T, F, B>
  ): <E, R>(self: Node<A, E, R>) => Then<T | F, E, R>
  <A, E = never, R = never, T extends Any = never, F extends Any = never, B extends A = A>(
    self: Node<A, E, R> | Of<A>,
    options: BranchOptions<A, T, F, B>
  ): Then<T | F, NoInfer<E>, NoInfer<R>>
} = dual(2, (self: Any, options: BranchOptions<unknown, Any, Any>) =>
  makeNode({
    _tag: "Branch",
    subject: isPlanned(self) ? astFor(self) : astOf(self, "branch"),
    predicate: options.if,
    onTrue: options.then,
    onFalse: options.else,
    label: options.label
  })
)

interface CatchAll<E, N> extends Labelled {
  readonly error?: undefined
  readonly onFailure: (error: Caught<E>) => N
}

interface CatchSome<S extends Schema.Top, N> extends Labelled {
  readonly error: S
  readonly onFailure: (error: Planned<S["Type"]>) => N
}

type Recovered<A, E, R, N> = Node<A | Success<N>, E | Error<N>, R | Services<N>>

/** Recovers from failures, `Action.StepFailed` among them: all, or those that match `error`. Defects pass through. */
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
} = dual(2, (self: Any, { onFailure, error, label }: CatchAll<never, unknown> | CatchSome<Schema.Top, unknown>) =>
  makeNode({ _tag: "Catch", source: astOf(self, "catch"), onFailure, error, label })
)
export { catch_ as catch }

/**
 * Says how to take a node's work back. Once the node has succeeded, the undo that `build` gives is owed: it runs if the
 * run later fails, dies, is cancelled or passes its deadline. Undos run one at a time, newest first, and survive
 * restarts. One that fails holds the run for a person, so its errors need no declaring.
 */
export const undo: {
  <A, N extends Any>(build: (result: Planned<A>) => N): <E, R>(self: Node<A, E, R>) => Node<A, E, R | Services<N>>
  <A, E, R, N extends Any>(self: Node<A, E, R>, build: (result: Planned<A>) => N): Node<A, E, R | Services<N>>
} = dual(2, (self: Any, build: Builder) => makeNode({ _tag: "Undo", source: astOf(self, "undo"), build }))

/** Orders ready work, higher first. Everything inside inherits it, the innermost wins, and no key depends on it. */
export const priority: {
  (level: number): <A, E, R>(self: Node<A, E, R>) => Node<A, E, R>
  <A, E, R>(self: Node<A, E, R>, level: number): Node<A, E, R>
} = dual(2, (self: Any, level: number) => {
  const ast = astOf(self, "priority")
  // A bad level is kept even where an inner one would win, so that the build refuses it.
  return makeNode({ ...ast, priority: Number.isSafeInteger(level) ? (ast.priority ?? level) : Number.NaN })
})
