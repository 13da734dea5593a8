/** The app's flows, which `next dev` gives again after each edit. */
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as FiberHandle from "effect/FiberHandle"
import * as Latch from "effect/Latch"
import * as Layer from "effect/Layer"
import * as Scope from "effect/Scope"
import type { CodeChecks } from "../engine/analysis/CodeChecks.ts"
import { Lifecycle } from "../engine/runtime/Lifecycle.ts"
import { outdateFaults } from "../flow/faultTables.ts"
import { explainBuild } from "../host/flowsFile.ts"
import { beginWith, checkNames, type FlowsSource, reloadFlows } from "../host/flowsSource.ts"
import { complain } from "../host/monitor/logs.ts"
import { withoutPasswords } from "../host/passwords.ts"
import { StartError } from "../host/StartError.ts"
import type { EmbedOptions } from "./embed.ts"

type Flows = EmbedOptions["flows"]

const orExplain = <A, R>(built: Effect.Effect<A, unknown, R>) =>
  Effect.catchCause(built, (cause) => new StartError({ message: `embed() ${explainBuild(cause)}` }))

/** The engine provides what the type asks for. */
const overEngine = (flows: Flows) => flows as Layer.Layer<never, unknown>

export interface AppFlows {
  readonly source: FlowsSource
  readonly replace: (flows: Flows) => void
  /** Waits for a replacement that is under way. */
  readonly settled: () => Promise<void> | undefined
}

export const fixedFlows = (flows: Flows): AppFlows => ({
  source: Effect.succeed((memoMap, scope) =>
    Effect.map(
      orExplain(Effect.tap(Layer.buildWithMemoMap(overEngine(flows), memoMap, scope), () => checkNames)),
      beginWith
    )
  ),
  replace: () => {},
  settled: () => undefined
})

/** A Layer that fails is reported, and stops neither the app nor the last good code. */
export const reloadingFlows = (first: Flows): AppFlows => {
  let replace: AppFlows["replace"]
  let settled: AppFlows["settled"]

  const source: FlowsSource = Effect.succeed(
    Effect.fnUntraced(function* (_memoMap, scope) {
      const lifecycle = yield* Lifecycle
      const loaded = Latch.makeUnsafe()
      const layers = yield* Scope.fork(scope)
      const loading = yield* Scope.provide(FiberHandle.make(), scope)
      const load = (flows: Flows) =>
        orExplain(Scope.provide(reloadFlows(overEngine(flows)), layers)).pipe(
          Effect.andThen(loaded.open),
          Effect.catch(({ message }) => {
            const outlook = Latch.isOpen(loaded) ? "The last good code is still running." : "No flow is loaded."
            return complain(`${withoutPasswords(message)}\n${outlook}`)
          }),
          // The next edit may give a fault other rows, and has done so by the time that we hear of it.
          Effect.ensuring(Effect.sync(() => outdateFaults(new Set())))
        )
      yield* load(first)

      const fork = yield* FiberHandle.runtime(loading)<CodeChecks | Lifecycle>()
      replace = (flows) => void fork(load(flows))
      settled = () => Effect.runPromise(FiberHandle.awaitEmpty(loading))
      // Stored runs are left alone until there is code for them.
      const begin = Effect.andThen(loaded.await, lifecycle.begin(Context.empty()))
      return Latch.isOpen(loaded) ? begin : Effect.asVoid(Effect.forkScoped(begin))
    })
  )
  return { source, replace: (flows) => replace(flows), settled: () => settled() }
}
