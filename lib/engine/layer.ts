/** An engine over a database that is already open. */
import * as Clock from "effect/Clock"
import * as Context from "effect/Context"
import type * as Duration from "effect/Duration"
import * as Effect from "effect/Effect"
import * as Latch from "effect/Latch"
import * as Layer from "effect/Layer"
import { Implementations, makeImplementations } from "../flow/Action/Implementations.ts"
import { FlowRuntime } from "../flow/FlowRuntime/port.ts"
import { HumanTask, Poll, Sleep, WaitFor } from "../flow/index.ts"
import type { Database, DatabaseError } from "../store/database/Database.ts"
import { makeControl } from "./commands/commands.ts"
import { Control } from "./commands/Control.ts"
import type { Options } from "./runtime/Core.ts"
import { startCore } from "./lifecycle.ts"
import { makeReplaceFlows } from "./runtime/code/replaceFlows.ts"
import { type Resources, startResources } from "./resources.ts"
import { makeRuntime } from "./runtime/flowRuntime.ts"

/** How an engine runs. */
export interface Tuning {
  /** The most runs that are driven at once: 1,000 by default. Others wait on disk. */
  readonly maxActiveRuns?: number | undefined
  /** How long an interrupted irreversible step may take to finish: 30 seconds by default. */
  readonly gracePeriod?: Duration.Input | undefined
  /** On PostgreSQL, the directory that holds workspaces and snapshots: `.signalbox` by default. */
  readonly workspaces?: string | undefined
}

/** What every engine provides to flows. */
export type Services = FlowRuntime | Implementations | Resources

const systemActions = Layer.mergeAll(Sleep.layer, WaitFor.layer, HumanTask.layer, Poll.layer)

const build = Effect.fnUntraced(function* (
  options: Tuning & Partial<Pick<Options, "isHosted" | "intercept" | "outbox" | "observer" | "deployment">>
) {
  const { maxActiveRuns = 1_000, gracePeriod = "30 seconds", isHosted = false } = options
  if (!Number.isSafeInteger(maxActiveRuns) || maxActiveRuns < 1) {
    return yield* Effect.die(new RangeError("maxActiveRuns must be a whole number of at least 1"))
  }
  const core = yield* startCore({ ...options, maxActiveRuns, gracePeriod, isHosted })
  // Under a host, workers are given nothing before all code is loaded, nor once it drains.
  const serving = Latch.makeUnsafe(!isHosted)
  const resources = yield* startResources(core, serving)
  // They have a table of their own, so that they are there whichever table a flow is composed over.
  const builtIn = makeImplementations()
  const runtime = Context.make(FlowRuntime, resources.extend(makeRuntime(core, builtIn.get)))
  yield* Effect.setContext(
    Layer.buildWithScope(Layer.fresh(systemActions), yield* Effect.scope),
    Context.add(runtime, Implementations, builtIn)
  )

  const own = Context.merge(resources.services, Context.add(runtime, Implementations, makeImplementations()))
  const services = core.fleet ? Context.add(own, Clock.Clock, core.fleet.clock.clock) : own
  core.registry.beneath = Context.merge(core.registry.beneath, services)
  const control = makeControl(core)
  return Context.add(services, Control, {
    ...control,
    replaceFlows: makeReplaceFlows(core, services),
    begin: (flows) => Effect.tap(control.begin(flows), () => serving.open),
    drain: (grace) => Effect.andThen(serving.close, control.drain(grace))
  })
})

export const layerOverDatabase = (
  options: Parameters<typeof build>[0] = {}
): Layer.Layer<Services | Control, DatabaseError, Database> => Layer.effectContext(build(options))
