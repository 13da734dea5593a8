/** Changes the code of a running engine, as a deploy would. */
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Exit from "effect/Exit"
import * as Layer from "effect/Layer"
import * as Scope from "effect/Scope"
import { setTimeout } from "node:timers/promises"
import { Implementations, makeImplementations } from "../../../flow/Action/Implementations.ts"
import { FlowRuntime } from "../../../flow/FlowRuntime/port.ts"
import type { Control } from "../../commands/Control.ts"
import type { Core } from "../Core.ts"
import { Edition, OwnEdition } from "./Edition.ts"

const lookAgainMillis = 50

const isInUse = ({ scheduler, heldScopes }: Core, { scopes, takers }: Edition) =>
  takers.size > 0 ||
  [...scheduler.drives.values()].some(({ round }) => round && scopes.has(round.scope)) ||
  [...heldScopes.values()].some((scope) => scopes.has(scope))

const release = (scope: Scope.Closeable, exit: Exit.Exit<unknown, unknown>) =>
  Effect.catchCause(Effect.uninterruptible(Scope.close(scope, exit)), (cause) =>
    Effect.logError("A finalizer of the flows' Layer failed", cause)
  )

const releaseOnceUnused = Effect.fnUntraced(function* (core: Core, edition: Edition, scope: Scope.Closeable) {
  // In real time, whatever clock the flows run on.
  while (isInUse(core, edition)) yield* Effect.promise((signal) => setTimeout(lookAgainMillis, 0, { signal }))
  yield* release(scope, Exit.void)
})

/** `engine` is what the engine provides to flows. */
export const makeReplaceFlows = (
  core: Core,
  engine: Context.Context<FlowRuntime>
): Control["Service"]["replaceFlows"] => {
  const { registry, scheduler } = core
  const { beneath } = registry
  const scopes = new WeakMap<Edition, Scope.Closeable>()

  // The interpreter remembers flows by runtime, and a table takes each action once, so neither can be shared.
  const servicesFor = (edition: Edition) =>
    engine.pipe(
      Context.add(OwnEdition, edition),
      Context.add(Implementations, makeImplementations()),
      Context.add(FlowRuntime, {
        ...Context.get(engine, FlowRuntime),
        codeChanged: () => {
          if (registry.current === edition) registry.changed()
        }
      })
    )

  return (layer) =>
    Effect.uninterruptibleMask(
      Effect.fnUntraced(function* (restore) {
        const edition = new Edition(beneath)
        const scope = yield* Scope.fork(yield* Effect.scope)
        const provided = yield* restore(Layer.buildWithMemoMap(layer, yield* Layer.makeMemoMap, scope)).pipe(
          Effect.provideContext(servicesFor(edition)),
          Effect.onError((cause) => release(scope, Exit.failCause(cause)))
        )
        edition.beneath = Context.merge(beneath, provided)
        scopes.set(edition, scope)

        const old = registry.replace(edition)
        // Each run is let go once its steps in flight are recorded, and is then claimed by the new code.
        for (const drive of scheduler.drives.values()) drive.halt()
        core.onItems()
        core.tellWatchers(new Set())
        const oldScope = scopes.get(old)
        if (oldScope) yield* Effect.forkScoped(releaseOnceUnused(core, old, oldScope))
      })
    )
}
