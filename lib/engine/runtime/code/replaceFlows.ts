/** Changes the code of a running engine, as a deploy would. */
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Layer from "effect/Layer"
import * as Scope from "effect/Scope"
import { realSleep } from "../../../background.ts"
import { Implementations, makeImplementations } from "../../../flow/Action/Implementations.ts"
import { FlowRuntime } from "../../../flow/FlowRuntime/port.ts"
import type { Events } from "../../cluster/Events.ts"
import type { ActiveRuns } from "../ActiveRuns.ts"
import { LoadedCode, OwnLoadedCode, type Registry } from "./Registry.ts"
import { refuseSharedChildNames } from "./sharedChildNames.ts"

const lookAgainMillis = 50

const isInUse = ({ drives, heldScopes }: ActiveRuns, { scopes, busyQueueWorkers }: LoadedCode) =>
  busyQueueWorkers.size > 0 ||
  [...drives.values()].some(({ round }) => round && scopes.has(round.scope)) ||
  [...heldScopes.values()].some((scope) => scopes.has(scope))

const release = (scope: Scope.Closeable, exit: Exit.Exit<unknown, unknown>) =>
  Effect.catchCause(Effect.uninterruptible(Scope.close(scope, exit)), (cause) =>
    Effect.logError("A finalizer of the flows' Layer failed", cause)
  )

const releaseOnceUnused = Effect.fnUntraced(function* (runs: ActiveRuns, code: LoadedCode, scope: Scope.Closeable) {
  while (isInUse(runs, code)) yield* realSleep(lookAgainMillis)
  yield* release(scope, Exit.void)
})

/** `engine` is what the engine provides to flows. */
export const makeReplaceFlows = (
  { registry, activeRuns, events }: { registry: Registry; activeRuns: ActiveRuns; events: Events },
  engine: Context.Context<FlowRuntime>
) => {
  const { baseServices } = registry.current
  const scopes = new WeakMap<LoadedCode, Scope.Closeable>()

  // The interpreter remembers flows by runtime, and a table takes each action once, so neither can be shared.
  const servicesFor = (code: LoadedCode) =>
    engine.pipe(
      Context.add(OwnLoadedCode, code),
      Context.add(Implementations, makeImplementations()),
      Context.add(FlowRuntime, {
        ...Context.get(engine, FlowRuntime),
        codeChanged: () => {
          if (registry.current === code) registry.changed()
        }
      })
    )

  return <E, Refusal = never>(
    layer: Layer.Layer<never, E>,
    check: (code: LoadedCode) => Effect.Effect<void, Refusal> = () => Effect.void
  ): Effect.Effect<void, E | Refusal, Scope.Scope> =>
    Effect.uninterruptibleMask(
      Effect.fnUntraced(function* (restore) {
        const code = new LoadedCode(baseServices)
        const scope = yield* Scope.fork(yield* Effect.scope)
        yield* restore(Layer.buildWithMemoMap(layer, yield* Layer.makeMemoMap, scope)).pipe(
          Effect.tap(() =>
            restore(refuseSharedChildNames([...code.flows.keys()].flatMap((tag) => code.get(tag)?.flow ?? [])))
          ),
          Effect.provideContext(servicesFor(code)),
          Effect.flatMap((provided) => {
            code.baseServices = Context.merge(baseServices, provided)
            return restore(check(code))
          }),
          Effect.onError((cause) => release(scope, Exit.failCause(cause)))
        )
        scopes.set(code, scope)

        const old = registry.replace(code)
        // Each run is let go once its steps in flight are recorded, and is then claimed by the new code.
        for (const drive of activeRuns.drives.values()) drive.halt()
        events.emit("itemsOffered")
        events.emit("runsChanged", new Set())
        const oldScope = scopes.get(old)
        if (oldScope) yield* Effect.forkScoped(releaseOnceUnused(activeRuns, old, oldScope))
      })
    )
}
