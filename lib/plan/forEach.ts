/** `Node.forEach`: one member for each item of a list that need not exist until the flow runs. */
import type { YieldableError } from "effect/Cause"
import type * as Redacted from "effect/Redacted"
import type * as Schema from "effect/Schema"
import type { ItemBuilder } from "./ast.ts"
import { GraphBuildError } from "./GraphBuildError.ts"
import { isNode, makeNode } from "./makeNode.ts"
import type { Any, Error, Node, Services, Success } from "./model.ts"
import { isPlanned, type Of, type Planned } from "./Planned.ts"
import type { StepFailed } from "./StepFailed.ts"
import { isPlainObject, kindOf } from "./values.ts"

/** The options of `Node.forEach`. */
export interface ForEachOptions<OnError = "fail" | "collect"> {
  /** How many items may be under way at once, 10 by default. An item that waits keeps its place. */
  readonly concurrency?: number | undefined
  /** `"fail"`, the default, fails the loop with the first failure. `"collect"` runs every item and reports on each. */
  readonly onError?: OnError | undefined
}

/** An item ended in something that no step declares: a `map` threw, an input did not fit, or its child was cancelled. */
export type ItemCrashed = {
  readonly _tag: "signalbox/ItemCrashed"
  readonly message: string
}

/** An error as plain data: its `_tag` and its own fields. */
type AsData<E> = E extends globalThis.Error
  ? { readonly [K in Exclude<keyof E, keyof YieldableError | "toJSON" | symbol>]: E[K] }
  : E

/** What became of one item under `onError: "collect"`. `message` is a line about `error`, whatever its type. */
export type Collected<A, E, Item> =
  | { readonly ok: true; readonly value: A }
  | {
      readonly ok: false
      readonly index: number
      readonly item: Item
      readonly error: AsData<E | StepFailed> | ItemCrashed
      readonly message: string
    }

type List = Of<ReadonlyArray<unknown>> | Node<ReadonlyArray<unknown>, unknown, unknown> | ReadonlyArray<unknown>

type Kept = Schema.Json | Date | Redacted.Redacted<unknown> | ((...args: never) => unknown)

/** A value once its placeholders are filled in. */
type Filled<A> = unknown extends A
  ? A
  : A extends Of<infer Result>
    ? Result
    : A extends Kept
      ? A
      : { [K in keyof A]: Filled<A[K]> }

type ElementOf<A> = A extends ReadonlyArray<infer Item> ? Item : never

type ItemOf<L> = L extends Of<infer A> ? ElementOf<A> : L extends Any ? ElementOf<Success<L>> : Filled<ElementOf<L>>

type Loop<L, N, OnError> = OnError extends "collect"
  ? Node<Array<Collected<Success<N>, Error<N>, ItemOf<L>>>, Error<L>, Services<L> | Services<N>>
  : Node<Array<Success<N>>, Error<L> | Error<N>, Services<L> | Services<N>>

const defaultConcurrency = 10

const refuse = (problem: string): never => {
  throw new GraphBuildError({ code: "invalid_loop", node: "forEach", path: [], message: `Node.forEach ${problem}` })
}

const shown = (value: unknown) => {
  if (isPlanned(value)) return "a placeholder"
  return typeof value === "number" ? String(value) : typeof value === "string" ? JSON.stringify(value) : kindOf(value)
}

const readOptions = (options: unknown) => {
  if (!isPlainObject(options)) return refuse(`takes its options as { concurrency, onError }, not ${shown(options)}.`)
  const { concurrency = defaultConcurrency, onError = "fail", ...others } = options
  const [stray] = Object.keys(others)
  if (stray !== undefined) refuse(`has no option "${stray}". It has concurrency and onError.`)
  if (typeof concurrency !== "number" || concurrency < 1 || Math.floor(concurrency) !== concurrency) {
    return refuse(`needs a concurrency that is a whole number of 1 or more, not ${shown(concurrency)}.`)
  }
  if (onError === "fail" || onError === "collect") return { concurrency, mode: onError } as const
  return refuse(`needs an onError of "fail" or "collect", not ${shown(onError)}.`)
}

/**
 * Runs a node for each item of a list, and succeeds with their results in the list's order. The list may be plain,
 * planned, or a node that gives one. `build` is called once, with placeholders for the item and its index.
 */
export const forEach = <const L extends List, N extends Any, OnError extends "fail" | "collect" = "fail">(
  list: L,
  build: (item: Planned<ItemOf<L>>, index: Planned<number>) => N,
  options: ForEachOptions<OnError> = {}
): Loop<L, N, NoInfer<OnError>> => {
  if (!Array.isArray(list) && !isPlanned(list) && !isNode(list)) {
    refuse(`needs an array, or a placeholder for one, but was given ${kindOf(list)}.`)
  }
  if (typeof build !== "function" || isPlanned(build)) refuse("needs a function that builds one item: (item) => node.")
  const source = isNode(list) ? list : makeNode({ _tag: "Succeed", value: list, keepsTypes: true })
  const loop = makeNode({ _tag: "ForEach", list: source.ast, build: build as ItemBuilder, ...readOptions(options) })
  return loop as Loop<L, N, OnError>
}
