/**
 * A sealed step may start before the producer of its `bindPlanned` has succeeded. No plan shows what the step's
 * implementation does, so the step is suspended if it comes to something that would have had to wait in the plan.
 */
import * as Effect from "effect/Effect"
import { Suspended } from "../Flow/result.ts"
import { suspend } from "../Flow/suspension.ts"
import { FlowInstance } from "../FlowRuntime/instance.ts"
import type { FlowRuntime } from "../FlowRuntime/port.ts"

type Runtime = FlowRuntime["Service"]

/** The runtime for such a step. `holdBack` is asked before each thing that must wait, and says whether it still must. */
export const sealedOnly = (runtime: Runtime, holdBack: () => boolean): Runtime => {
  const { openWait } = runtime
  // `execute` is typed for callers outside a flow too, but this one is always inside.
  const stop = Effect.flatMap(FlowInstance, suspend) as Effect.Effect<never>
  return {
    ...runtime,
    actionExecute: (action, attempt) =>
      (action.tier !== "sealed" || action.kind === "question") && holdBack()
        ? Effect.succeed(new Suspended({}))
        : runtime.actionExecute(action, attempt),
    execute: (flow, options) => (holdBack() ? stop : runtime.execute(flow, options)),
    // A queue opens its wait before it offers the item.
    openWait: (wait) => (wait.waiting?.reason === "queue" && holdBack() ? stop : (openWait?.(wait) ?? Effect.void))
  }
}
