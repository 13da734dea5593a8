/** A flow on a real engine, with one obliging action and the few moves that the conformance tests make. */
import * as Cause from "effect/Cause"
import type * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Layer from "effect/Layer"
import * as Schema from "effect/Schema"
import { Flow, FlowRuntime, HumanTask, Interpreter, Poll, WaitFor } from "../../../flow/index.ts"
import { makeSteps } from "../../../flow/test-support/steps.ts"
import { Node } from "../../../plan/index.ts"
import { makeWorld, operator } from "../../test-support/world.ts"

export * from "../../../flow/test-support/steps.ts"

type AnyLayer = Layer.Layer<never, unknown, unknown>

/** The id of the run that `launch` starts. */
export const id = "run"

/** An exit as `{ value }`, `{ error }`, `{ defect }` or `{ interrupted }`. */
export const outcomeOf = (exit: Exit.Exit<unknown, unknown>) => {
  if (Exit.isSuccess(exit)) return { value: exit.value }
  if (Cause.hasInterruptsOnly(exit.cause)) return { interrupted: true }
  return Cause.hasFails(exit.cause) ? { error: Cause.squash(exit.cause) } : { defect: Cause.squash(exit.cause) }
}

/** An engine with these layers and the `step` action. */
export const stage = async (...layers: ReadonlyArray<AnyLayer>) => {
  const world = await makeWorld()
  const steps = makeSteps()
  const code = Layer.mergeAll(steps.layer, ...layers)
  const on = {
    ...steps,
    world,
    engine: await world.start(code),
    outcome: async (effect: Effect.Effect<unknown, unknown, unknown>) => outcomeOf(await on.engine.exit(effect)),
    /** Kills the engine, lets time pass, and starts another on the same code. */
    restart: async (downtime: Duration.Input = 0, meanwhile?: () => Promise<unknown>) => {
      await on.engine.crash()
      await world.advance(downtime)
      if (meanwhile) {
        on.engine = await world.start(Layer.empty, { unhosted: true })
        await meanwhile()
        await on.engine.crash()
      }
      on.engine = await world.start(code)
    },
    rests: (run = id) => on.engine.rests(run),
    signal: (name: string, value: Schema.Json = null, run = id) =>
      on.engine.run(on.engine.control.signal(run, name, value, operator)),
    /** The run's open waits, once `isReady` holds of them. */
    waitsWhen: (isReady: (waits: Awaited<ReturnType<typeof world.waits>>) => unknown, run = id) =>
      on.engine.until(async () => {
        const waits = await world.waits(run)
        return isReady(waits) ? waits : undefined
      }),
    /** Resolves once the run is parked with a timer due at this time. */
    parksUntil: (time: number) =>
      on.engine.until(async () => {
        const { status, wakeAt, owner } = await world.runRow(id)
        return status === "suspended" && wakeAt === time && owner === null
      }),
    states: async () => Object.fromEntries((await world.history(id)).nodes),
    children: () => world.client.run.findMany({ where: { parentNo: { not: null } }, orderBy: { no: "asc" } })
  }
  return on
}

const startOn = async (flow: Flow.AnyWithProps, payload: object, layers: ReadonlyArray<AnyLayer>) => {
  const on = await stage(...layers)
  await on.engine.run(flow.execute(payload, { executionId: id, discard: true }))
  return Object.assign(on, { flow, result: () => on.outcome(flow.execute(payload, { executionId: id })) })
}

/** Starts a flow, or a bare plan as one. `result` waits for its end. */
export const launch = (source: Flow.AnyWithProps | Node.Any, payload = {}, ...layers: ReadonlyArray<AnyLayer>) => {
  const flow = Node.isNode(source) ? flowOf(source) : source
  return startOn(flow, payload, [Interpreter.layer(flow as never), ...layers])
}

/** Starts a flow whose handler is this effect, registered directly with the runtime. */
export const launchHandler = (
  handler: Effect.Effect<unknown, unknown, unknown>,
  ...layers: ReadonlyArray<AnyLayer>
) => {
  const flow = flowOf(Node.succeed("the body is not used"))
  return startOn(flow, {}, [handlerLayer(flow, handler), ...layers])
}

export const handlerLayer = (flow: Flow.Any, handler: Effect.Effect<unknown, unknown, unknown>) =>
  Layer.effectDiscard(FlowRuntime.FlowRuntime.use((runtime) => runtime.register(flow, () => handler)))

/** What a plan comes to. */
export const resultOf = async (...args: Parameters<typeof launch>) => (await launch(...args)).result()

/** A flow without a payload, that gives any JSON and fails with a text or a system action's error. */
export const flowOf = (body: Node.Any, tag = "flow", options: Partial<Flow.Options<{}, Schema.Top, Schema.Top>> = {}) =>
  Flow.make(tag, { payload: {}, success: Schema.Any, error: failures, ...options, body: () => body })

const failures = Schema.Union([Schema.String, HumanTask.HumanTaskFailed, Poll.Failure, WaitFor.WaitForRequestInvalid])
