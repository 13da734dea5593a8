/** One Layer for a flows file, in which the compiler can see that an implementation is missing. */
import * as Layer from "effect/Layer"
import * as Predicate from "effect/Predicate"
import type { Implementations } from "../Action/Implementations.ts"
import type { Requirement } from "../Action/model.ts"
import type * as Flow from "../Flow/model.ts"
import { TypeId } from "../Flow/model.ts"
import type { FlowRuntime } from "../FlowRuntime/port.ts"
import { layer } from "./layer.ts"

type Unmet<Requires> =
  Requires extends Requirement<infer Tag> ? `The action '${Tag}' has no implementation in actions` : never

/** The flow itself if `Provided` implements all that it calls, and otherwise a sentence for each action that is missing. */
type Implemented<F, Provided> =
  unknown extends Flow.Requirements<F>
    ? F
    : [Unmet<Exclude<Flow.Requirements<F>, Provided>>] extends [never]
      ? F
      : Unmet<Exclude<Flow.Requirements<F>, Provided>>

/**
 * Registers flows with the implementations of their actions, as `Layer.mergeAll` of those and of each flow's `layer`
 * does. Here an action that a listed flow calls and `actions` lacks is a compile error that names it.
 */
export const layerAll = <
  const Flows extends ReadonlyArray<Flow.Any>,
  const Actions extends ReadonlyArray<Layer.Any>
>(options: {
  readonly actions: Actions
  readonly flows: { readonly [At in keyof Flows]: Implemented<Flows[At], Layer.Success<Actions[number]>> }
}): Layer.Layer<
  Layer.Success<Actions[number]>,
  Layer.Error<Actions[number]>,
  Layer.Services<Actions[number]> | FlowRuntime | Implementations | Flow.RequirementsHandler<Flows[number]>
> => {
  const { actions, flows } = options
  if (!Array.isArray(actions) || !actions.every(Layer.isLayer)) {
    throw new TypeError("actions must be a list of implementations, such as [Pay.implement(async () => {})]")
  }
  if (!Array.isArray(flows) || !flows.every((flow) => Predicate.hasProperty(flow, TypeId))) {
    throw new TypeError("flows must be a list of flows, each from Flow.make")
  }
  return Layer.mergeAll(Layer.empty, ...actions, ...flows.map((flow) => layer(flow as never))) as never
}
