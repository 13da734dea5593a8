/** What the builder of a step is given: the results of the steps before it, by name. */
import type { Ast, StepList } from "../../plan/ast.ts"
import { GraphBuildError } from "../../plan/GraphBuildError.ts"
import { stepsInOrder } from "../../plan/steps.ts"
import type { GraphNode } from "./model.ts"

type Chain = Extract<Ast, { _tag: "Steps" }>

const positions = new WeakMap<ReadonlyArray<StepList>, ReadonlyMap<unknown, number>>()

/** The position of each step of a chain, by its name. Of two with one name, the first counts. */
export const positionsIn = ({ last }: Chain): ReadonlyMap<unknown, number> => {
  const steps = stepsInOrder(last)
  if (!positions.has(steps))
    positions.set(steps, new Map(steps.map(({ name }, at) => [name, at] as const).toReversed()))
  return positions.get(steps)!
}

/** The position of a step, or of the `.return`, among its chain's children. */
export const positionOf = ({ parent, name }: GraphNode): number => {
  const byName = positionsIn(parent!.ast as Chain)
  return name === undefined ? byName.size : byName.get(name)!
}

/** What JavaScript and its libraries ask of any object. */
const probes = new Set(["then", "toJSON"])

/**
 * The results of the first `count` steps of `chain`. It is a view and not a copy, so that 10,000 steps do not make
 * 10,000 objects of up to 10,000 fields. `resultOf` is asked for a step only when a builder reads it.
 */
export const earlierResults = (chain: GraphNode, count: number, resultOf: (step: GraphNode) => unknown): object => {
  const byName = positionsIn(chain.ast as Chain)
  const has = (key: PropertyKey) => (byName.get(key) ?? count) < count
  const read = (key: PropertyKey) => resultOf(chain.children[byName.get(key)!]!)
  const refuse = (name: string): never => {
    const problem = byName.has(name) ? "which does not come before it" : "but there is no step of that name"
    const reader = stepsInOrder((chain.ast as Chain).last)[count]
    const message = `${reader ? `The step "${String(reader.name)}"` : "The .return"} of "${chain.id}" reads "${name}", ${problem}.`
    throw new GraphBuildError({ code: "invalid_step", node: chain.id, path: [name], message })
  }
  return new Proxy(
    {},
    {
      get: (target, key) => {
        if (has(key)) return read(key)
        return typeof key === "symbol" || key in target || probes.has(key) ? Reflect.get(target, key) : refuse(key)
      },
      has: (_, key) => has(key),
      ownKeys: () => chain.children.slice(0, count).map(({ name }) => name!),
      getOwnPropertyDescriptor: (_, key) =>
        has(key) ? { value: read(key), enumerable: true, configurable: true } : undefined,
      set: () => false
    }
  )
}
