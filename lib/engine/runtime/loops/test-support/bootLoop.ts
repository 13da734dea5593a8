/** An engine for the tests of loops, whose steps are told apart by their input. */
import * as Effect from "effect/Effect"
import * as Latch from "effect/Latch"
import * as Layer from "effect/Layer"
import * as Schema from "effect/Schema"
import { Action, Interpreter } from "../../../../flow/index.ts"
import type { Node } from "../../../../plan/index.ts"
import { deploymentOf } from "../../../../testing/deployment.ts"
import { flowOf } from "../../../test-support/steps.ts"
import { operator, type World } from "../../../test-support/world.ts"

export const irreversible = { tier: "irreversible" } as const

export const upTo = (count: number): Array<number> => Array.from({ length: count }, (_, index) => index)

interface StepOptions {
  readonly tier?: "irreversible"
  readonly idempotencyKey?: (payload: { readonly input: unknown }) => string
  /** Without it, the step gives its input. */
  readonly does?: (input: unknown) => Effect.Effect<unknown, unknown>
}

// Their results pass for any type, so that a test can give one to a loop.
type Step = (
  name: string,
  options?: StepOptions
) => (input: unknown) => Node.Node<ReadonlyArray<ReadonlyArray<unknown>>, unknown>

export type Code = (step: Step) => (() => Node.Any) | ReturnType<typeof flowOf>

/** Starts an engine on one version of a flow. Its run is named "run", and a call is named like "pay 3". */
export const bootLoop = async (world: World, code: Code) => {
  const calls: Array<string> = []
  const gates = new Map<string, { readonly entered: Latch.Latch; readonly mayLeave: Latch.Latch }>()
  const layers: Array<Layer.Layer<never>> = []
  const step: Step = (name, { does = Effect.succeed, ...policies } = {}) => {
    const action = Action.make(name, {
      payload: { input: Schema.Any },
      success: Schema.Any,
      error: Schema.Any,
      ...policies
    })
    const handler = Effect.fnUntraced(function* ({ input }: { readonly input: unknown }) {
      const call = `${name} ${typeof input === "string" ? input : JSON.stringify(input)}`
      calls.push(call)
      const gate = gates.get(call)
      if (gate) yield* Effect.andThen(gate.entered.open, gate.mayLeave.await)
      return yield* does(input)
    })
    layers.push(action.toLayer(handler))
    return (input) => action.call({ input }) as ReturnType<ReturnType<Step>>
  }
  const made = code(step)
  const flow = typeof made === "function" ? flowOf(made) : made
  const engine = await world.start(Layer.mergeAll(Interpreter.layer(flow), ...layers), {
    deployment: deploymentOf(code)
  })
  return {
    ...engine,
    calls,
    /** Holds a call in its body until `release`. */
    hold: (call: string) => {
      const gate = { entered: Latch.makeUnsafe(), mayLeave: Latch.makeUnsafe() }
      gates.set(call, gate)
      return { entered: Effect.runPromise(gate.entered.await), release: () => void gate.mayLeave.openUnsafe() }
    },
    begin: () => engine.run(flow.execute({}, { executionId: "run", discard: true })),
    signal: (name: string, value: Schema.Json = null) =>
      engine.run(engine.control.signal("run", name, value, operator)),
    resume: () => engine.run(engine.control.resume("run", operator)),
    result: () => engine.exit(flow.execute({}, { executionId: "run" }))
  }
}
