/** A flows file that is loaded again at each save, into the engine that is running. */
import * as ConfigProvider from "effect/ConfigProvider"
import * as Context from "effect/Context"
import * as Effect from "effect/Effect"
import * as Fiber from "effect/Fiber"
import * as Latch from "effect/Latch"
import * as Scope from "effect/Scope"
import { relative } from "node:path"
import { backgroundLoop } from "../../background.ts"
import { EngineStatus } from "../../engine/runtime/EngineStatus.ts"
import { Lifecycle } from "../../engine/runtime/Lifecycle.ts"
import * as Fault from "../../flow/Fault.ts"
import { outdateFaults } from "../../flow/faultTables.ts"
import { loadFlowsFile, orExplain } from "../flowsFile.ts"
import { type FlowsSource, reloadFlows } from "../flowsSource.ts"
import { complain, say } from "../monitor/logs.ts"
import { asLines } from "../terminal.ts"
import type { EnvFile } from "./EnvFile.ts"
import type { Problems } from "./Problems.ts"
import { Sources } from "./Sources.ts"
import { divertUncaught } from "./uncaught.ts"

/** A first load that takes longer goes on behind a server that is up. */
const firstLoadPatience = "10 seconds"

const builtInFaults = Fault.registered()

/** What it changes outside the engine is put back, unless the new code takes over. */
const load = Effect.fnUntraced(function* (path: string, env: EnvFile, sources: Sources) {
  const [variables, restoreFaults] = [env.applied, outdateFaults(builtInFaults)]
  const undo = Effect.sync(() => {
    env.apply(variables)
    restoreFaults()
  })
  sources.file(env.path)
  yield* Effect.andThen(env.load, loadFlowsFile(path, sources)).pipe(
    Effect.flatMap((file) => orExplain(file, reloadFlows(file.layer))),
    // The default one reads the environment once.
    Effect.provideService(ConfigProvider.ConfigProvider, ConfigProvider.fromEnv()),
    Effect.onError(() => undo)
  )
})

const settingsIn = ({ applied }: EnvFile) =>
  JSON.stringify(Object.entries(applied).filter(([name]) => /^(SIGNALBOX|OTEL)_/.test(name)))

export const reloading = (path: string, env: EnvFile, problems: Problems): FlowsSource =>
  Effect.succeed(
    Effect.fnUntraced(function* (_memoMap, scope) {
      const lifecycle = yield* Lifecycle
      const [tried, loaded] = [Latch.makeUnsafe(), Latch.makeUnsafe()]
      const layers = yield* Scope.fork(scope)
      let settings = settingsIn(env)
      const fork = Effect.runForkWith(yield* Effect.context())
      yield* Scope.provide(
        divertUncaught((error) => void fork(problems.uncaught(error))),
        scope
      )

      const onSuccess = Effect.fnUntraced(function* () {
        yield* problems.show
        if (settings !== settingsIn(env)) yield* complain("Signalbox's own settings in .env apply at its next start.")
        settings = settingsIn(env)
        const names = (yield* EngineStatus).flows().map(({ _tag }) => _tag)
        const line = `${Latch.isOpen(loaded) ? "Reloaded" : "Loaded"} ${relative(".", path)}: ${names.join(", ") || "no flows"}`
        yield* say(asLines([line]).trimEnd())
        yield* Effect.andThen(loaded.open, tried.open)
      })

      const onFailure = ({ message }: { readonly message: string }) =>
        Effect.andThen(problems.failed(message, Latch.isOpen(loaded)), tried.open)

      const untilNextSave = Effect.gen(function* () {
        const sources = new Sources()
        problems.forget()
        const loading = yield* Scope.provide(load(path, env, sources), layers).pipe(
          Effect.matchEffect({ onSuccess, onFailure }),
          Effect.forkChild
        )
        yield* sources.changed
        // A load that hangs must not keep out the save that mends it.
        yield* Fiber.interrupt(loading)
      })
      const watching = yield* Scope.provide(backgroundLoop("Watching the flows file", untilNextSave), scope)
      yield* Effect.timeoutOption(tried.await, firstLoadPatience)

      // Stored runs are left alone until there is code for them.
      const begin = Effect.andThen(loaded.await, lifecycle.begin(Context.empty()))
      return Effect.gen(function* () {
        yield* Effect.addFinalizer(() => Fiber.interrupt(watching))
        yield* Latch.isOpen(loaded) ? begin : Effect.forkScoped(begin)
      })
    })
  )
