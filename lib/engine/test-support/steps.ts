/** Small flows and steps for tests, which note every call. */
import * as Effect from "effect/Effect"
import * as Latch from "effect/Latch"
import * as Layer from "effect/Layer"
import * as Schema from "effect/Schema"
import type { Provided } from "../../flow/Action/model.ts"
import { Action, Flow, Interpreter } from "../../flow/index.ts"
import type { Node } from "../../plan/index.ts"
import { deploymentOf } from "../../testing/deployment.ts"
import { operator, type StartOptions, type World } from "./world.ts"

type Policies = Omit<
  Action.DeclaredOptions<{}, Schema.Any, Schema.Any>,
  "payload" | "idempotencyKey" | "fileBoundary"
> & {
  readonly idempotencyKey?: string
}

export const flowOf = <A, E, R>(body: () => Node.Node<A, E, R>, tag = "flow") =>
  Flow.make(tag, { payload: {}, success: Schema.Any, error: Schema.Any, body })

export const makeSteps = () => {
  const calls: Array<string> = []
  const keys: Array<string | undefined> = []
  const layers = new Map<string, Layer.Layer<never>>()
  const gates = new Map<string, { readonly entered: Latch.Latch; readonly mayLeave: Latch.Latch }>()

  return {
    calls,
    keys,
    /** A step that gives its own name, or does what `body` says. A later one of the same name replaces it. */
    step: (name: string, policies: Policies = {}, body?: Effect.Effect<unknown, unknown, Provided>) => {
      const action = Action.make(name, {
        payload: { input: Schema.Any },
        success: Schema.Any,
        error: Schema.Any,
        ...policies
      })
      const handler = Effect.fnUntraced(function* () {
        calls.push(name)
        keys.push(yield* Action.CurrentInvocationKey)
        const gate = gates.get(name)
        if (gate) yield* Effect.andThen(gate.entered.open, gate.mayLeave.await)
        return body ? yield* body : name
      })
      layers.set(name, action.toLayer(handler, policies))
      return (input: unknown = null) => action.call({ input })
    },
    /** Holds the step in its body until `release`. */
    hold: (name: string) => {
      const gate = { entered: Latch.makeUnsafe(), mayLeave: Latch.makeUnsafe() }
      gates.set(name, gate)
      return { entered: Effect.runPromise(gate.entered.await), release: () => void gate.mayLeave.openUnsafe() }
    },
    /** The steps so far, with these flows. */
    layer: (...flows: ReadonlyArray<Parameters<typeof Interpreter.layer>[0]>) =>
      Layer.mergeAll(Layer.empty, ...layers.values(), ...flows.map((flow) => Interpreter.layer(flow)))
  }
}

type Steps = ReturnType<typeof makeSteps>
type Body = () => Node.Any
type Code = (
  step: Steps["step"],
  steps: Steps
) => Body | readonly [ReturnType<typeof flowOf>, ...Array<Layer.Layer<never>>]

/** Starts an engine on one version of a flow: a body, or a flow with further layers. Its run is named "run". */
export const boot = async (world: World, code: Code, options?: StartOptions) => {
  const steps = makeSteps()
  const made = code(steps.step, steps)
  const [flow, ...layers] = typeof made === "function" ? [flowOf(made)] : made
  const engine = await world.start(Layer.mergeAll(steps.layer(flow), ...layers), {
    deployment: deploymentOf(code),
    ...options
  })
  return {
    ...engine,
    steps,
    begin: (executionId = "run") => engine.run(flow.execute({}, { executionId, discard: true })),
    signal: (name: string, value: Schema.Json = null) =>
      engine.run(engine.control.signal("run", name, value, operator)),
    resume: () => engine.run(engine.control.resume("run", operator)),
    result: () => engine.exit(flow.execute({}, { executionId: "run" }))
  }
}
