/** `Node.steps()`: named steps that run in order. It is one node, however many steps it has. */
import { type Builder, ChainTypeId, type StepList } from "./ast.ts"
import { makeNode } from "./makeNode.ts"
import type { Any, Error, Node, Services, Success } from "./model.ts"
import type { Planned } from "./Planned.ts"
import type { KeepStrings, Succeed } from "./projection.ts"

/** The shapes of `Flow.done`, a handoff and `Flow.park`. A step that gives one ends its chain. */
type Ending =
  | { readonly _tag: "Done"; readonly value: unknown }
  | { readonly _tag: "To"; readonly flow: string; readonly payload: unknown }
  | { readonly _tag: "Park"; readonly reason: object }

type EndingOf<A> = 0 extends 1 & A ? never : Extract<A, Ending>
type ResultOf<A> = 0 extends 1 & A ? A : Exclude<A, Ending>

type NewName<Name extends string, Earlier> = string extends keyof Earlier
  ? Name
  : Name extends keyof Earlier
    ? `There is already a step named ${Name}`
    : Name

type Returned<A> = A extends Any ? Success<A> : Succeed<A>

/** Steps so far. `Earlier` has a placeholder for the result of each, and `Ends` is how they may end the flow early. */
export interface Steps<Earlier = {}, E = never, R = never, Ends = never> {
  /** Adds a step, which begins once all those before it have succeeded. Its name is its address. */
  step<Name extends string, N extends Any>(
    name: NewName<Name, Earlier>,
    build: (earlier: Earlier) => N
  ): Steps<
    Earlier & { readonly [K in Name]: Planned<ResultOf<Success<N>>> },
    E | Error<N>,
    R | Services<N>,
    Ends | EndingOf<Success<N>>
  >
  /** Ends the chain with a value, which may have planned parts, or with a node. */
  return<A>(build: (all: Earlier) => A | KeepStrings): Node<Returned<A> | Ends, E | Error<A>, R | Services<A>>
}

/** Each chain points to the one that it extends, so adding a step copies nothing and changes nothing. */
class Chain {
  readonly [ChainTypeId] = true
  readonly last: StepList | undefined

  constructor(last: StepList | undefined) {
    this.last = last
  }

  step(name: unknown, build: Builder): Chain {
    return new Chain({ name, build, before: this.last })
  }

  return(result: Builder): Any {
    return makeNode({ _tag: "Steps", last: this.last, result })
  }
}

/** Begins a chain of named steps. Add each with `.step(name, (earlier) => node)`, and end with `.return`. */
export const steps = <Earlier = {}, E = never, R = never>(): Steps<Earlier, E, R> =>
  new Chain(undefined) as unknown as Steps<Earlier, E, R>

const lists = new WeakMap<StepList, ReadonlyArray<StepList>>()

/** The steps of a chain, from the first to the last. */
export const stepsInOrder = (last: StepList | undefined): ReadonlyArray<StepList> => {
  if (last === undefined) return []
  if (!lists.has(last)) {
    const list: Array<StepList> = []
    for (let step: StepList | undefined = last; step; step = step.before) list.push(step)
    lists.set(last, list.toReversed())
  }
  return lists.get(last)!
}
