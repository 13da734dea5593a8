/** The engine that a test drives. */
import * as ConfigProvider from "effect/ConfigProvider"
import * as Context from "effect/Context"
import type * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import * as Layer from "effect/Layer"
import * as Random from "effect/Random"
import type * as Schema from "effect/Schema"
import type { Services } from "../engine/layer.ts"
import type { AnyDeclared } from "../flow/Action/declared.ts"
import { Replacements } from "../flow/Action/Implementations.ts"
import type { Declared, Implementation } from "../flow/Action/model.ts"
import type { Step } from "../flow/Action/Step.ts"
import type { FailureOf } from "../flow/builtInErrors.ts"
import type { AnyStructSchema } from "../flow/codec.ts"
import { durableMillis } from "../flow/duration.ts"
import type * as Flow from "../flow/Flow/model.ts"
import type { FlowInstance } from "../flow/FlowRuntime/instance.ts"
import type { FlowRuntime } from "../flow/FlowRuntime/port.ts"
import { layerMemoryDatabase } from "../store/database/Database.ts"
import { findRunsOfFlow } from "../store/queries/runs.ts"
import { openGround } from "./ground.ts"
import { replacementFor } from "./replace.ts"
import { reserveScratch } from "./scratch.ts"
import { type Flows, Stage } from "./Stage.ts"
import { makeTestRun, type TestRun } from "./TestRun.ts"

/** How a test engine begins. */
export interface TestEngineOptions {
  /** The time on its clock: by default, the start of 2030 in UTC. */
  readonly now?: Date | undefined
  /** Settings that Effect's `Config` reads in place of the environment's variables of the same names. */
  readonly env?: Readonly<Record<string, string | undefined>> | undefined
}

/**
 * Stands in for an action, and may be async. To fail, it throws one of the action's errors. Anything else that it throws
 * is retried, as under `implement`. If the action's real code was given to `toLayer`, that is a defect.
 */
export type Replacement<Payload, Success, Error> = (
  payload: Payload,
  step: Step
) => Success | PromiseLike<Success> | Effect.Effect<Success, Error, FlowRuntime | FlowInstance>

/** Each promise resolves once nothing more can happen without the test: every run has ended, or waits. */
export interface TestEngine extends AsyncDisposable {
  /** Starts a run. If its `id`, or the flow's idempotency key, names one that is there already, it gives that one. */
  start<F extends Flow.AnyWithProps>(
    flow: F,
    payload: F["payloadSchema"]["~type.make.in"],
    options?: { readonly id?: string | undefined }
  ): Promise<TestRun<F["successSchema"]["Type"], FailureOf<F["errorSchema"]["Type"]>>>
  /** Every run of a flow, children included, oldest first. */
  runs<F extends Flow.AnyWithProps>(
    flow: F
  ): Promise<Array<TestRun<F["successSchema"]["Type"], FailureOf<F["errorSchema"]["Type"]>>>>
  /** Runs `replacement` in place of the action's implementation from now on, after restarts too. */
  replace<
    Tag extends string,
    Payload extends AnyStructSchema,
    Success extends Schema.Top,
    Error extends Schema.Top,
    Requires
  >(
    action: Declared<Tag, Payload, Success, Error, Requires>,
    replacement: NoInfer<Replacement<Payload["Type"], Success["Type"], Error["Type"]>>
  ): void
  /** The time on the engine's clock. */
  now(): Date
  /** Moves the clock forward. Each timer, retry and deadline on the way happens in order, at its own time. */
  skip(duration: Duration.Input): Promise<void>
  /** Crashes the engine, and starts another on the same store. With `flows`, that one has new code, as after a deploy. */
  restart(options?: {
    readonly flows?: Layer.Layer<never, unknown, Services> | undefined
    /** How long no engine runs. What falls due meanwhile happens late. */
    readonly downtime?: Duration.Input | undefined
  }): Promise<void>
  /** Runs an Effect on the engine, such as one that completes a deferred. It fails if the Effect would wait. */
  runEffect<A, E>(effect: Effect.Effect<A, E, Services>): Promise<A>
  /** Stops the engine, and throws its runs and workspaces away. */
  close(this: void): Promise<void>
}

const asFlows = (flows: unknown): Flows => {
  if (Layer.isLayer(flows)) return flows as Layer.Any as Flows
  throw new TypeError(
    'The flows must be a Layer, such as the default export of a flows file: import flows from "./flows.ts"'
  )
}

const wholeMillis = (name: string, duration: Duration.Input) => Math.ceil(durableMillis(name, duration))

/** Starts an engine on `flows`, which is the default export of a flows file. */
export const createTestEngine = async (
  flows: Layer.Layer<never, unknown, Services>,
  { now, env }: TestEngineOptions = {}
): Promise<TestEngine> => {
  if (Number.isNaN(now?.getTime())) throw new RangeError("now must be a valid Date")
  let code = asFlows(flows)
  const ground = await openGround(layerMemoryDatabase, now?.getTime())
  const replacements = new Map<string, Implementation>()
  const services = ground.services.pipe(
    Context.add(Replacements, replacements),
    Context.add(ConfigProvider.ConfigProvider, ConfigProvider.fromEnvRecord({ ...process.env, ...env })),
    // Retries draw their jitter from it.
    Context.add(Random.Random, Effect.runSync(Random.withSeed(Effect.service(Random.Random), "signalbox")))
  )
  const scratch = reserveScratch()
  const stage = new Stage(ground, services, scratch.path)
  const close = () => stage.close().finally(scratch.remove)
  await stage.boot(code, 0).catch(async (error: unknown) => {
    await close()
    throw error
  })

  return {
    start: async (flow, payload, { id } = {}) =>
      makeTestRun(stage, flow, await stage.run(flow.execute(payload, { executionId: id, discard: true }))),
    runs: async (flow) => (await stage.run(findRunsOfFlow(flow._tag))).map((id) => makeTestRun(stage, flow, id)),
    replace: (action, replacement) =>
      void replacements.set(action.name, replacementFor(action as unknown as AnyDeclared, replacement)),
    now: () => new Date(ground.now()),
    skip: async (duration) => stage.skip(wholeMillis("The time to skip", duration)),
    restart: async ({ flows: next = code, downtime = 0 } = {}) => {
      const millis = wholeMillis("downtime", downtime)
      await stage.boot((code = asFlows(next)), millis)
    },
    runEffect: (effect) => stage.run(effect),
    close,
    [Symbol.asyncDispose]: close
  }
}
